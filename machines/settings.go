package machines

import (
	"cmp"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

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
