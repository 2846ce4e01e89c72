package machines

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// host is a target together with its ssh settings.
type host struct {
	env    hub.Env
	alias  string
	args   []string            // what names it on ssh's command line
	values map[string][]string // by lower-case keyword
	named  bool                // a Host line spells out the alias
}

// resolve looks up a target: an ssh config alias, or [ssh://][user@]host[:port].
// On a machine without ssh there is no config, and the target says all.
func resolve(ctx context.Context, env hub.Env, target string) (*host, error) {
	name := strings.TrimPrefix(target, "ssh://")
	given := map[string][]string{}
	var args []string
	login := ""
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		login, name = name[:at+1], name[at+1:]
		given["user"] = []string{login[:at]}
	}
	if alone, port, err := net.SplitHostPort(name); err == nil {
		name = alone
		given["port"] = []string{port}
		args = []string{"-p", port}
	}
	name = strings.Trim(name, "[]")
	// A ProxyCommand hands these names to a shell, and they may come from a shared file.
	isOption := strings.HasPrefix(name, "-") || strings.HasPrefix(login, "-")
	if name == "" || isOption || strings.ContainsAny(login+name, " \t\r\n'\"`$;&|<>(){}") {
		return nil, hint.With(fmt.Errorf("%q is not an SSH host", target), "use an ssh config alias, or user@host:port")
	}
	given["hostname"] = []string{strings.ToLower(name)}
	h := &host{env: env, alias: name, args: append(args, login+name), values: given}
	if port, err := strconv.ParseUint(h.port(), 10, 16); err != nil || port == 0 {
		return nil, hint.With(fmt.Errorf("the port of %s is %q", target, h.port()), "use a number from 1 to 65535")
	}
	if !haveSystemSSH() {
		return h, nil
	}
	return h, h.readConfig(ctx)
}

// commandLine is how a person would run one of OpenSSH's programs against the host.
func (h *host) commandLine(words ...string) string {
	if h.env.SSHConfig != "" {
		words = append(words, "-F", h.env.SSHConfig)
	}
	return shellquote.Join(append(words, h.args...)...)
}
