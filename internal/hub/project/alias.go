package project

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
)

const sshPatience = time.Second

// aliases knows the real hosts behind the names in the user's ssh config.
type aliases struct {
	env   hub.Env
	hosts sync.Map // of an alias to its host
}

// sameRemote is SameRemote with aliases. It asks ssh only about two remotes that differ in their hosts alone.
func (a *aliases) sameRemote(x, y string) bool {
	if SameRemote(x, y) {
		return true
	}
	return repositoryOf(x) == repositoryOf(y) && SameRemote(a.resolve(x), a.resolve(y))
}

func (a *aliases) resolve(url string) string {
	scheme, _, hasScheme := strings.Cut(url, "://")
	login, _ := splitRemote(url)
	if login == "" || hasScheme && !strings.Contains(scheme, "ssh") {
		return url
	}
	user := login[:strings.LastIndexByte(login, '@')+1]
	alias, _, _ := strings.Cut(login[len(user):], ":")
	host, known := a.hosts.Load(alias)
	if !known {
		host = a.hostOf(alias)
		a.hosts.Store(alias, host)
	}
	before, after, _ := strings.Cut(url, login)
	return before + user + host.(string) + login[len(user+alias):] + after
}

// hostOf has ssh evaluate its config, which connects to nothing. If ssh cannot say, the alias is its own host.
func (a *aliases) hostOf(alias string) string {
	config := cmp.Or(a.env.SSHConfig, filepath.Join(a.env.Home, ".ssh", "config"))
	if !files.Exists(config) {
		return alias
	}
	ctx, cancel := context.WithTimeout(context.Background(), sshPatience)
	defer cancel()
	ssh := process.Command(ctx, "ssh", "-G", "-F", config, "-o", "CanonicalizeHostname=no", "--", alias)
	ssh.WaitDelay = sshPatience
	settings, _ := ssh.Output()
	for line := range strings.Lines(string(settings)) {
		if host, found := strings.CutPrefix(line, "hostname "); found {
			return strings.TrimSpace(host)
		}
	}
	return alias
}

// ResolveAlias returns a remote with the real host in place of an ssh alias, which only this machine knows.
func ResolveAlias(env hub.Env, url string) string { return (&aliases{env: env}).resolve(url) }
