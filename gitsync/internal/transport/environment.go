package transport

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/git"
	"hubsync/internal/hub"
)

// NetworkEnv keeps git from asking or hanging on the network, and hands its ssh the config
// file that stands in for the user's. In a partial clone any command may go there.
func NetworkEnv(h *hub.Hub, config git.Config) []string {
	// A fetch or a push meets its own deadline first.
	patience := strconv.Itoa(int(h.Config.Sync.Timeout.Seconds()) + 10)
	env := []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=" + patience}
	options := []string{"-o", "ConnectTimeout=" + patience, "-o", "ServerAliveInterval=" + patience}

	// A program that gives git or ssh a password may run. It has neither a terminal nor a display to ask on.
	askpass := cmp.Or(os.Getenv("GIT_ASKPASS"), config.Get("core.askpass"), os.Getenv("SSH_ASKPASS"))
	if askpass != "" {
		env = append(env, "GIT_ASKPASS="+askpass, "DISPLAY=", "WAYLAND_DISPLAY=")
	}
	if sshUsesAskpass() {
		env = append(env, "SSH_ASKPASS_REQUIRE=force")
	} else {
		options = append(options, "-o", "BatchMode=yes")
	}

	command := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), config.Get("core.sshcommand"))
	if command == "" {
		command = shellquote.Join(cmp.Or(os.Getenv("GIT_SSH"), "ssh"))
	}
	// Another program, such as plink or a wrapper, would not know these options.
	words, _ := shellquote.Split(command)
	if len(words) == 0 || strings.TrimSuffix(filepath.Base(words[0]), ".exe") != "ssh" {
		return env
	}
	if h.SSHConfig != "" {
		options = append(options, "-F", filepath.ToSlash(h.SSHConfig))
	}
	return append(env, "GIT_SSH_COMMAND="+command+" "+shellquote.Join(options...))
}

// sshUsesAskpass reports whether the user has told ssh to take passphrases from a program.
func sshUsesAskpass() bool {
	return os.Getenv("SSH_ASKPASS") != "" && os.Getenv("SSH_ASKPASS_REQUIRE") == "force"
}
