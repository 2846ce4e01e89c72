package machines

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// keyring is the keys that can log in to a host without a prompt.
type keyring struct {
	signers  []ssh.Signer
	unusable []string // key files that exist and cannot sign, each with the reason
}

// identityFiles returns the configured keys, or else ssh's defaults in ssh's order.
func (h *host) identityFiles() []string {
	return h.paths("identityfile",
		"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk")
}

// loadKeys returns the keys in the order that ssh offers them, since the first
// that a host accepts can decide the account: the agent's keys that the config
// names, the agent's others, then the files. The agent's can sign until ctx ends.
func (h *host) loadKeys(ctx context.Context) keyring {
	var ring keyring
	var named, others, fromFiles []ssh.Signer
	inAgent := h.agentKeys(ctx)
	fileOf := map[int]string{} // by a key's place in the agent
	for _, file := range h.identityFiles() {
		signer, public, err := readIdentity(file)
		i := slices.IndexFunc(inAgent, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), public) })
		switch {
		case i >= 0:
			fileOf[i] = file
		case signer != nil:
			fromFiles = append(fromFiles, h.withCertificates(signer, file)...)
		case !errors.Is(err, os.ErrNotExist):
			ring.unusable = append(ring.unusable, fmt.Sprintf("%s: %s", file, strings.TrimPrefix(err.Error(), "ssh: ")))
		}
	}
	for i, signer := range inAgent {
		if file, ok := fileOf[i]; ok {
			named = append(named, h.withCertificates(signer, file)...)
		} else if !h.enabled("identitiesonly") {
			others = append(others, signer)
		}
	}
	ring.signers = slices.Concat(named, others, fromFiles)
	return ring
}

// PublicKey returns a key that a login to target would offer, as authorized_keys spells it, or "".
// A key file comes before the agent's keys, because scheduled runs have no agent.
func PublicKey(ctx context.Context, env hub.Env, target string) string {
	h, err := resolve(ctx, env, target)
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, defaultConnectTimeout)
	defer cancel()
	var keys []ssh.PublicKey
	for _, file := range h.identityFiles() {
		if _, public, _ := readIdentity(file); public != nil {
			keys = append(keys, public)
		}
	}
	for _, signer := range h.agentKeys(ctx) {
		keys = append(keys, signer.PublicKey())
	}
	if len(keys) == 0 {
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(keys[0])))
}

// mayDifferFromSSH reports whether ssh could log in with another key than the built-in client. It may be able to
// use a key that this client cannot, and where it puts a certificate in the order depends on its version.
func (r keyring) mayDifferFromSSH() bool {
	isCertificate := func(signer ssh.Signer) bool { return strings.Contains(signer.PublicKey().Type(), "-cert-") }
	return len(r.unusable) > 0 && len(r.signers) > 0 || slices.ContainsFunc(r.signers, isCertificate)
}

// readIdentity also returns the public half of a key it cannot use, by which the agent may know it.
func readIdentity(file string) (ssh.Signer, ssh.PublicKey, error) {
	pem, err := os.ReadFile(file)
	if err == nil {
		var signer ssh.Signer
		signer, err = ssh.ParsePrivateKey(pem)
		if err == nil {
			return signer, signer.PublicKey(), nil
		}
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return nil, locked.PublicKey, err
	}
	return nil, readPublicKey(strings.TrimSuffix(file, ".pub") + ".pub"), err
}

// readPublicKey returns nil for a file that is absent or holds no key.
func readPublicKey(file string) ssh.PublicKey {
	line, _ := os.ReadFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(line)
	return key
}

func sameKey(a, b ssh.PublicKey) bool { return b != nil && bytes.Equal(a.Marshal(), b.Marshal()) }

// withCertificates returns the key under each certificate that was issued for it, and then by itself.
func (h *host) withCertificates(key ssh.Signer, file string) []ssh.Signer {
	var signers []ssh.Signer
	for _, certificateFile := range append(h.paths("certificatefile"), file+"-cert.pub") {
		if certificate, ok := readPublicKey(certificateFile).(*ssh.Certificate); ok {
			if signer, err := ssh.NewCertSigner(certificate, key); err == nil {
				signers = append(signers, signer)
			}
		}
	}
	return append(signers, key)
}

// agentKeys returns nothing where no agent answers, as under cron.
func (h *host) agentKeys(ctx context.Context) []ssh.Signer {
	socket := cmp.Or(h.value("identityagent"), "SSH_AUTH_SOCK")
	if socket == "SSH_AUTH_SOCK" || strings.HasPrefix(socket, "$") && !strings.HasPrefix(socket, "${") {
		socket = os.Getenv(strings.TrimPrefix(socket, "$"))
	} else {
		socket = h.expandPath(socket)
	}
	if socket == "" || socket == "none" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	signers, _ := agent.NewClient(conn).Signers()
	return signers
}

func (h *host) loginRefused(unusable []string) error {
	problem := "permission denied: the host accepts none of this machine's keys for user " + h.user()
	next := fmt.Sprintf("authorise a key with `%s`", h.commandLine("ssh-copy-id"))
	if len(unusable) > 0 {
		problem += " (" + strings.Join(unusable, "; ") + ")"
		next += "; a key with a passphrase must be in ssh-agent, which scheduled runs lack"
	}
	return hint.With(errors.New(problem), "%s", next)
}
