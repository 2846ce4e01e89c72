package machines

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// readConfig asks `ssh -G` for the host's settings, so that they are exactly what ssh would use.
func (h *host) readConfig(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, defaultConnectTimeout) // a `Match exec` line runs a command
	defer cancel()
	var log bytes.Buffer
	cmd := process.Command(ctx, "ssh", slices.Concat([]string{"-G", "-v", "-T"}, h.configArguments(), h.args)...)
	cmd.Stderr = &log
	output, err := cmd.Output()
	var complaints []string
	for line := range strings.Lines(log.String()) {
		line = strings.TrimSpace(line)
		// Only the log tells which Host lines applied.
		h.named = h.named || strings.HasSuffix(line, ": Applying options for "+h.alias)
		if !strings.HasPrefix(line, "debug") && !strings.HasPrefix(line, "OpenSSH") {
			complaints = append(complaints, line)
		}
	}
	if err != nil {
		complaint := cmp.Or(text.Line(strings.Join(complaints, "; ")), err.Error())
		return hint.With(fmt.Errorf("read the ssh config: %s", complaint),
			"correct it until `%s` works", h.commandLine("ssh", "-G"))
	}
	clear(h.values)
	for line := range strings.Lines(string(output)) {
		keyword, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		h.values[keyword] = append(h.values[keyword], value)
	}
	return nil
}

// HasAlias reports whether a Host line in the user's ssh config spells out the name.
func HasAlias(env hub.Env, name string) bool {
	h, err := resolve(context.Background(), env, name)
	return err == nil && h.named
}

// accountHome returns the home folder that ssh takes from the password database, whatever $HOME says.
func accountHome() string {
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

func (h *host) hasOwnHome() bool {
	return h.env.Home != "" && accountHome() != filepath.Clean(h.env.Home)
}

// configArguments name the config file, where ssh would not find it by itself.
func (h *host) configArguments() []string {
	inHome := filepath.Join(h.env.Home, ".ssh", "config")
	switch {
	case h.env.SSHConfig != "":
		return []string{"-F", h.env.SSHConfig}
	case !h.hasOwnHome():
		return nil
	case files.Exists(inHome):
		return []string{"-F", inHome}
	}
	return []string{"-F", os.DevNull}
}

func (h *host) value(keyword string) string {
	if values := h.values[keyword]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// enabled reports whether a setting is present and not switched off.
func (h *host) enabled(keyword string) bool {
	off := []string{"", "none"}
	if !strings.HasSuffix(keyword, "command") { // `false` is a program
		off = append(off, "no", "false")
	}
	return !slices.Contains(off, h.value(keyword))
}

func (h *host) hostname() string { return h.value("hostname") }
func (h *host) port() string     { return cmp.Or(h.value("port"), "22") }
func (h *host) address() string  { return net.JoinHostPort(h.hostname(), h.port()) }
func (h *host) user() string     { return cmp.Or(h.value("user"), localUser()) }

func localUser() string {
	account, err := user.Current()
	if err != nil {
		return cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"))
	}
	// Windows says DOMAIN\name.
	return account.Username[strings.LastIndexByte(account.Username, '\\')+1:]
}

// paths returns the files that a setting lists, or the defaults on a machine without ssh.
func (h *host) paths(keyword string, defaults ...string) (files []string) {
	for _, line := range h.values[keyword] {
		// ssh puts several files on one line without quotes, so a word that starts no path continues the last one.
		for i, word := range strings.Split(line, " ") {
			if i == 0 || filepath.IsAbs(word) || strings.HasPrefix(word, "~") {
				files = append(files, word)
			} else {
				files[len(files)-1] += " " + word
			}
		}
	}
	if files == nil {
		files = defaults
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "none" })
	for i, file := range files {
		files[i] = h.expandPath(file)
	}
	return files
}

// expandPath replaces the ~, variables and % tokens that ssh leaves in the names of keys. Where ssh has put in
// the account's ~/.ssh, it puts in that of $HOME.
func (h *host) expandPath(file string) string {
	if rest, ok := strings.CutPrefix(file, accountHome()+"/.ssh/"); ok && h.hasOwnHome() {
		file = "~/.ssh/" + rest
	}
	if strings.HasPrefix(filepath.ToSlash(file), "~/") && h.env.Home != "" {
		file = "%d" + file[1:]
	}
	if strings.Contains(file, "${") {
		file = os.ExpandEnv(file)
	}
	return strings.NewReplacer("%%", "%", "%d", h.env.Home, "%h", h.hostname(), "%n", h.alias, "%p", h.port(),
		"%r", h.user(), "%u", localUser()).Replace(file)
}

// algorithms returns those on offer that a setting such as Ciphers allows, in the order of the offer.
func (h *host) algorithms(keyword string, offered []string) []string {
	if h.value(keyword) == "" {
		return offered
	}
	allowed := strings.Split(h.value(keyword), ",")
	return slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return !slices.Contains(allowed, name) })
}
