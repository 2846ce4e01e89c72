package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/transcript"
)

// allowList says whether a path below some folder may be archived. For a folder, it says whether to look inside.
// Nil stands for a folder that belongs to no agent.
type allowList func(name string, isDir bool) bool

// below returns the list for paths that start with prefix, which leads to the list's folder.
func (a allowList) below(prefix string) allowList {
	if a == nil {
		return nil
	}
	return func(name string, isDir bool) bool { return a(strings.TrimPrefix(name, prefix), isDir) }
}

// holdsLogins reports whether a file or folder of this name is never archived, wherever it lies.
func holdsLogins(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case ".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", "shell_snapshots", "shell-snapshots":
		return true
	}
	// A prefix covers their backups too.
	return strings.HasSuffix(name, "-oauth-tokens.json") || name == ".env" || slices.ContainsFunc([]string{
		".env.", ".claude.json", ".credentials.json", "auth.json",
		"oauth_creds.json", "gemini-credentials.json", "google_accounts.json",
	}, func(login string) bool { return strings.HasPrefix(name, login) })
}

func allowListOf(format *transcript.Format) allowList {
	return func(name string, isDir bool) bool { return isDir || format.Archives(name) }
}

// allowListAt returns the list for a folder that the user named, if it lies in one of the agents' session folders.
func allowListAt(dir string) allowList {
	for _, format := range transcript.Formats() {
		for _, folder := range format.Folders {
			if _, inside, found := strings.Cut("/"+dir+"/", "/"+folder.Default+"/"); found {
				return func(name string, isDir bool) bool { return allowListOf(format)(inside+name, isDir) }
			}
		}
	}
	return nil
}

// allowListOfHome returns the list for an agent's own folder, such as ~/.codex, or nil for any other folder.
// Such a folder can have any name, so it is also known by what it holds.
func allowListOfHome(dir string, entries []fs.FileInfo) allowList {
	holds := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(entry fs.FileInfo) bool { return slices.Contains(names, entry.Name()) })
	}
	var agent string
	var others []string // what else tells of its sessions
	switch base := path.Base(dir); {
	case base == ".codex" || holds("sessions", "archived_sessions") && holds("auth.json", "config.toml"):
		agent, others = "codex", []string{"history.jsonl"}
	case base == ".gemini" || holds("tmp") && holds("oauth_creds.json", "google_accounts.json", "projects.json"):
		agent = "gemini"
	case holds("projects") && (base == ".claude" || holds(".claude.json", "settings.json")) || holds(".credentials.json"):
		agent, others = "claude", []string{"history.jsonl", "plans", "state", "tasks", "todos"}
	default:
		return nil
	}
	formats := transcript.Formats()
	format := formats[slices.IndexFunc(formats, func(f *transcript.Format) bool { return f.Agent == agent })]
	return func(name string, isDir bool) bool {
		first, rest, _ := strings.Cut(name, "/")
		isSessions := slices.ContainsFunc(format.Folders, func(f transcript.Folder) bool {
			return path.Base(f.Default) == first
		})
		return isSessions && allowListOf(format)(rest, isDir) || slices.Contains(others, first)
	}
}
