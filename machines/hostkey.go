package machines

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
)

func (h *host) userKnownHosts() []string {
	return h.paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
}

// knownAs is the name that known_hosts files have for the host, with a port.
func (h *host) knownAs() string {
	if alias := h.value("hostkeyalias"); alias != "" {
		return net.JoinHostPort(strings.ToLower(alias), "22")
	}
	return h.address()
}

// hostKeyCheck returns the check of the host's key, and the key types to ask
// for. A server has several keys, and must show one of a type we know it by.
func (h *host) hostKeyCheck() (ssh.HostKeyCallback, []string, error) {
	global := h.paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")
	files := slices.DeleteFunc(append(h.userKnownHosts(), global...),
		func(file string) bool { return !files.Exists(file) })
	known, err := knownhosts.NewDB(files...)
	if err != nil {
		return nil, nil, needsSystemSSH{hint.With(fmt.Errorf("read the known host keys: %w", err),
			"correct or remove that line, then run `%s` once", h.commandLine("ssh"))}
	}
	name := h.knownAs()
	if len(known.HostKeys(name)) == 0 && h.value("hostkeyalias") == "" {
		name = net.JoinHostPort(h.hostname(), "22") // as ssh does, when nothing is known for the port
	}
	check := func(_ string, _ net.Addr, key ssh.PublicKey) error {
		switch err := known.HostKeyCallback()(name, &net.TCPAddr{}, key); {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err), knownhosts.IsHostKeyChanged(err) && name != h.knownAs():
			return h.unknownKey(ssh.FingerprintSHA256(key))
		case knownhosts.IsHostKeyChanged(err):
			return h.changedKey()
		default:
			return hostKeyError{
				hint.With(fmt.Errorf("the host key is refused: %w", err), "run `%s` to see why", h.commandLine("ssh")),
			}
		}
	}
	// Other types come last, so that a host with all new keys is reported as changed.
	types := known.HostKeyAlgorithms(name)
	plain := slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, func(t string) bool {
		return strings.Contains(t, "-cert-") || slices.Contains(types, t)
	})
	slices.Reverse(plain) // ed25519 first: its fingerprint is the one that ssh shows
	return check, h.algorithms("hostkeyalgorithms", append(types, plain...)), nil
}

// hostKeyError is a host that could not prove who it is.
type hostKeyError struct{ error }

func (e hostKeyError) Unwrap() error { return e.error }

func (h *host) unknownKey(fingerprint string) error {
	problem := "the host key is unknown"
	if fingerprint != "" {
		problem += " (" + fingerprint + ")"
	}
	next := fmt.Sprintf("run `%s` once, check the fingerprint and accept it into known_hosts", h.commandLine("ssh"))
	if slices.Contains(h.userKnownHosts(), os.DevNull) {
		next = "hubsync always checks host keys: give this host a real UserKnownHostsFile, then " + next
	}
	return hostKeyError{hint.With(errors.New(problem), "%s", next)}
}

func (h *host) changedKey() error {
	forget := []string{"ssh-keygen", "-R", knownhosts.Normalize(h.knownAs())}
	if files := h.userKnownHosts(); len(files) > 0 {
		forget = append(forget, "-f", files[0])
	}
	err := errors.New("the host key has changed: the machine was reinstalled, or another is answering for it")
	return hostKeyError{hint.With(err, "if you expected that, run `%s`, then `%s` to accept the new key",
		shellquote.Join(forget...), h.commandLine("ssh"))}
}
