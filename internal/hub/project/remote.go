package project

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const maxGitConfigBytes = 16 << 20

// remotesIn returns the URLs of a repository's origin, or without one those of all its remotes. Others, such as
// upstream, do not count: a private repository often has the public one that it grew from among them.
// One whose config cannot be read has none, and so stays private.
func remotesIn(gitDir string) (urls []string) {
	content, err := files.ReadPath(filepath.Join(gitDir, "config"), maxGitConfigBytes)
	config := gitconfig.New()
	if err != nil || gitconfig.NewDecoder(bytes.NewReader(text.Clean(content))).Decode(config) != nil {
		return nil
	}
	for _, remote := range config.Section("remote").Subsections {
		if remote.Name == "origin" {
			urls = remote.OptionAll("url")
			break
		}
		urls = append(urls, remote.OptionAll("url")...)
	}
	for i, url := range urls {
		// A relative path starts at the checkout's top, so ../api.git is another repository in each folder.
		if host, _ := splitRemote(url); host == "" && !files.IsAbsolute(files.Slashed(url)) && !strings.Contains(url, "://") {
			urls[i] = filepath.Join(strings.TrimSuffix(gitDir, string(filepath.Separator)+".git"), url)
		}
	}
	return urls
}

// SameRemote reports whether two URLs name one repository. Protocol, user, port, case and a final .git do not count.
func SameRemote(a, b string) bool { return a != "" && b != "" && remoteKey(a) == remoteKey(b) }

// KeyOf returns the Key of the project that has this remote.
func KeyOf(remote string) string { return "remote:" + remoteKey(remote) }

// IsAlone reports whether the hub's remote is the repository that a bare `join` made on this machine. It runs no git.
func IsAlone(h *hub.Hub) bool {
	return slices.ContainsFunc(remotesIn(h.CommonDir), func(address string) bool {
		return filepath.Base(address) == filepath.Base(h.MainRoot)+".git" && files.Same(filepath.Dir(address), h.DataDir())
	})
}

func remoteKey(url string) string {
	host, repository := splitRemote(strings.TrimSpace(url))
	repository = strings.TrimSuffix(strings.TrimSuffix(files.CleanPath("/"+repository), ".git"), "/")
	if host == "" {
		return repository
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if port := strings.LastIndexByte(host, ':'); port > strings.LastIndexByte(host, ']') {
		host = host[:port]
	}
	// Some hosts serve SSH under a name of its own, and Azure DevOps under another path as well.
	host = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(host), "ssh."), "www.")
	if host == "dev.azure.com" {
		repository = strings.Replace(strings.TrimPrefix(repository, "/v3"), "/_git/", "/", 1)
	}
	return host + strings.ToLower(repository)
}

// splitRemote takes apart scheme://host/path and host:path. A folder on this machine has no host.
func splitRemote(url string) (host, repository string) {
	if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		host, repository, _ = strings.Cut(rest, "/")
		return host, repository
	}
	host, repository, hasColon := strings.Cut(url, ":")
	if !hasColon || files.HasDrive(url) || strings.ContainsAny(host, `/\`) {
		return "", url
	}
	return host, repository
}
