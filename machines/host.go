package machines

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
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
	name, given := strings.TrimPrefix(target, "ssh://"), map[string][]string{}
	var args []string
	login := ""
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		login, name = name[:at+1], name[at+1:]
		given["user"] = []string{login[:at]}
	}
	if alone, port, err := net.SplitHostPort(name); err == nil {
		name, given["port"], args = alone, []string{port}, []string{"-p", port}
	}
	name = strings.Trim(name, "[]")
	// A ProxyCommand hands these names to a shell, and they may come from a shared file.
	if name == "" || name[0] == '-' || strings.HasPrefix(login, "-") ||
		strings.ContainsAny(login+name, " \t\r\n'\"`$;&|<>(){}") {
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

func (c *sshConfig) value(keyword string) string {
	if args := c.values[keyword]; len(args) > 0 {
		return args[0]
	}
	return ""
}

// enabled reports whether a setting is present and not switched off.
func (c *sshConfig) enabled(keyword string) bool {
	off := []string{"", "none"}
	if !strings.HasSuffix(keyword, "command") { // `false` is a program
		off = append(off, "no", "false")
	}
	return !slices.Contains(off, strings.ToLower(c.value(keyword)))
}

func (c *sshConfig) hostname() string {
	return strings.ToLower(strings.NewReplacer("%%", "%", "%h", c.alias).Replace(cmp.Or(c.value("hostname"), "%h")))
}

func (c *sshConfig) port() string    { return cmp.Or(c.value("port"), "22") }
func (c *sshConfig) address() string { return net.JoinHostPort(c.hostname(), c.port()) }
func (c *sshConfig) user() string    { return cmp.Or(c.value("user"), localUser()) }

func localUser() string {
	account, err := user.Current()
	if err != nil {
		return cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"))
	}
	// Windows says DOMAIN\name.
	return account.Username[strings.LastIndexByte(account.Username, '\\')+1:]
}

// paths returns the files that a setting lists, or else the defaults.
func (c *sshConfig) paths(keyword string, defaults ...string) []string {
	listed := c.values[keyword]
	if listed == nil {
		listed = defaults
	}
	var files []string
	for _, file := range listed {
		if file != "none" {
			files = append(files, c.expandPath(file))
		}
	}
	return files
}

// expandPath replaces ~, ${VARIABLE} and ssh's % tokens.
func (c *sshConfig) expandPath(file string) string {
	if strings.HasPrefix(filepath.ToSlash(file), "~/") && c.env.Home != "" {
		file = "%d" + file[1:]
	}
	if strings.Contains(file, "${") {
		file = os.ExpandEnv(file)
	}
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	return strings.NewReplacer("%%", "%", "%d", c.env.Home, "%h", c.hostname(), "%n", c.alias, "%p", c.port(),
		"%r", c.user(), "%u", localUser(), "%i", strconv.Itoa(os.Getuid()), "%l", local, "%L", short,
		"%k", cmp.Or(c.value("hostkeyalias"), c.alias)).Replace(file)
}

// algorithms applies a setting such as Ciphers to the ones on offer, keeping their order.
func (c *sshConfig) algorithms(keyword string, offered []string) []string {
	setting := c.value(keyword)
	if setting == "" || setting[0] == '+' || setting[0] == '^' {
		return offered
	}
	list, removes := strings.CutPrefix(setting, "-")
	return slices.DeleteFunc(slices.Clone(offered), func(name string) bool {
		return matchesPatterns(name, strings.Split(list, ",")) == removes
	})
}
