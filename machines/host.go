package machines

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// host is a target together with its ssh settings.
type host struct {
	*sshConfig
	args []string // what names it on ssh's command line
}

// resolve looks up a target: an ssh config alias, or [ssh://][user@]host[:port].
func resolve(env hub.Env, target string) (*host, error) {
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
	config, err := readSSHConfig(env, name, given)
	if err != nil {
		return nil, err
	}
	if port, err := strconv.ParseUint(config.port(), 10, 16); err != nil || port == 0 {
		return nil, hint.With(fmt.Errorf("the port of %s is %q", target, config.port()), "use a number from 1 to 65535")
	}
	return &host{sshConfig: config, args: append(args, login+name)}, nil
}

// commandLine is how a person would run one of OpenSSH's programs against the host.
func (h *host) commandLine(program string) string {
	words := []string{program}
	if h.env.SSHConfig != "" {
		words = append(words, "-F", h.env.SSHConfig)
	}
	return shellquote.Join(append(words, h.args...)...)
}
