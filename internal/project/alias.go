package project

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kevinburke/ssh_config"

	"hubsync/internal/bounded"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// aliases returns the user's ssh config, in which a remote's host may be another name for the real one.
type aliases func() *ssh_config.Config

func newAliases(env hub.Env) aliases {
	return sync.OnceValue(func() *ssh_config.Config {
		content, _ := bounded.ReadPath(cmp.Or(env.SSHConfig, filepath.Join(env.Home, ".ssh", "config")), maxGitConfigBytes)
		config, err := ssh_config.Decode(bytes.NewReader(text.Clean(content)))
		if err != nil {
			return &ssh_config.Config{} // no alias is known, so such a clone stays private
		}
		return config
	})
}

// sameRemote is SameRemote with aliases. It reads the ssh config only for two remotes that differ in their hosts alone.
func (a aliases) sameRemote(x, y string) bool {
	if SameRemote(x, y) {
		return true
	}
	name := func(url string) string { return filepath.Base(remoteKey(url)) }
	return name(x) == name(y) && SameRemote(a.resolve(x), a.resolve(y))
}

func (a aliases) resolve(url string) string {
	scheme, _, hasScheme := strings.Cut(url, "://")
	login, _ := splitRemote(url)
	if login == "" || hasScheme && !strings.Contains(scheme, "ssh") {
		return url
	}
	user := login[:strings.LastIndexByte(login, '@')+1]
	alias, _, _ := strings.Cut(login[len(user):], ":")
	host, _ := a().Get(alias, "HostName")
	if host == "" {
		return url
	}
	return strings.Replace(url, user+alias, user+strings.ReplaceAll(host, "%h", alias), 1)
}

// ResolveAlias returns a remote with the real host in place of an ssh alias, which only this machine knows.
func ResolveAlias(env hub.Env, url string) string { return newAliases(env).resolve(url) }
