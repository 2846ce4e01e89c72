package transport

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"hubsync/internal/hub"
)

// endpoint is where git's services can be started.
type endpoint struct {
	host string // [user@]host[:port], or "" for this machine
	path string
}

// wireEndpoint returns the remote's address, unless some setting calls for git itself.
func (r Remote) wireEndpoint() (endpoint, bool) {
	addresses := r.Config["remote."+r.name()+".url"]
	if r.Hub.Config.Sync.Transport == hub.TransportGit || len(addresses) != 1 || r.IsShallow() || r.hasPrePushHook() {
		return endpoint{}, false
	}
	for key, values := range r.Config {
		if r.mayChangeTransfers(key) || rewrites(key, values, addresses[0]) {
			return endpoint{}, false
		}
	}
	for _, variable := range []string{
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_ALLOW_PROTOCOL", "GIT_PROTOCOL_FROM_USER", "GIT_NAMESPACE",
	} {
		if os.Getenv(variable) != "" {
			return endpoint{}, false
		}
	}
	return parseEndpoint(addresses[0])
}

// mayChangeTransfers holds for every setting about transfers that is not known to be harmless,
// so one that a later git adds is left to git too.
func (r Remote) mayChangeTransfers(key string) bool {
	if setting, ok := strings.CutPrefix(key, "remote."+r.name()+"."); ok {
		return !slices.Contains([]string{
			"url", "fetch", "push", "prune", "prunetags", "tagopt", "skipfetchall", "followremotehead", "gh-resolved",
		}, setting)
	}
	section, _, _ := strings.Cut(key, ".")
	if !slices.Contains([]string{"fetch", "push", "transfer", "protocol", "ssh", "hook"}, section) {
		return key == "core.sshcommand" || key == "extensions.partialclone"
	}
	// These choose among refs and remotes, while hubsync names its one branch, or they only tune speed and output.
	return !slices.Contains([]string{
		"fetch.all", "fetch.prune", "fetch.prunetags", "fetch.recursesubmodules", "fetch.parallel", "fetch.output",
		"fetch.writecommitgraph", "fetch.negotiationalgorithm", "fetch.showforcedupdates",
		"push.default", "push.autosetupremote", "push.followtags", "push.useforceifincludes", "protocol.version",
	}, key)
}

func rewrites(key string, prefixes []string, address string) bool {
	return strings.HasPrefix(key, "url.") && strings.HasSuffix(key, "insteadof") &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(address, prefix) })
}

func (r Remote) hasPrePushHook() bool {
	folder := cmp.Or(r.Config.Get("core.hookspath"), filepath.Join(r.Hub.CommonDir, "hooks"))
	if strings.HasPrefix(folder, "~") || strings.HasPrefix(folder, "%") {
		return true // only git knows where that is
	}
	if !filepath.IsAbs(folder) {
		folder = r.Hub.Path(folder)
	}
	_, err := os.Lstat(filepath.Join(folder, "pre-push"))
	return err == nil
}

// parseEndpoint understands the plain forms of an address, and leaves the rest to git.
func parseEndpoint(address string) (e endpoint, ok bool) {
	before, after, hasColon := strings.Cut(address, ":")
	switch {
	case before == "ssh" && strings.HasPrefix(after, "//"):
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || strings.ContainsAny(address, "?#[") {
			return e, false
		}
		e = endpoint{parsed.Host, parsed.Path}
		if parsed.User != nil {
			e.host = parsed.User.Username() + "@" + e.host
		}
		if strings.HasPrefix(e.path, "/~") {
			e.path = e.path[1:]
		}
	case strings.HasPrefix(address, "file:///") && !strings.Contains(after, "%") && runtime.GOOS != "windows":
		e.path = after[2:]
	case !hasColon || strings.Contains(before, "/") || filepath.VolumeName(address) != "" && before != "[":
		e.path = address
	case before == "" || strings.HasPrefix(after, "//") || strings.HasPrefix(after, ":") || strings.Contains(before, "["):
		return e, false
	default:
		e = endpoint{before, after}
	}
	return e, e.path != "" && !strings.HasPrefix(e.path, "-") && !strings.HasPrefix(e.host, "-")
}

// command quotes as git does, since git-shell and hosting services accept nothing else.
func (e endpoint) command(service string) string {
	return "git-" + service + " '" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(e.path) + "'"
}
