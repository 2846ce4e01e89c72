package machines_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"hubsync/internal/dev/fleettest"
	"hubsync/machines"
)

func (p *pair) hostKey() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(p.server.HostKey)))
}

// agentWith serves the keys in these files until the test ends, and returns the socket.
func (p *pair) agentWith(files ...string) string {
	keys := agent.NewKeyring()
	for _, file := range files {
		private, err := ssh.ParseRawPrivateKey([]byte(p.alpha.Read(file)))
		require.NoError(p, err)
		require.NoError(p, keys.Add(agent.AddedKey{PrivateKey: private}))
	}
	socket := filepath.Join(p.shortFolder(), "agent")
	listener, err := net.Listen("unix", socket)
	require.NoError(p, err)
	p.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keys, conn) }()
		}
	}()
	return socket
}

// shortFolder has a name short enough for a socket.
func (p *pair) shortFolder() string {
	dir, err := os.MkdirTemp(os.Getenv("HOME"), "")
	require.NoError(p, err)
	return dir
}

func TestAHostKeyCertifiedByAnAuthorityOfAnotherType(t *testing.T) {
	t.Parallel()
	fleettest.NeedOpenSSH(t)
	maker, dir := fleettest.New(t).Clone("maker"), t.TempDir()
	authority, hostKey := filepath.Join(dir, "authority"), filepath.Join(dir, "host")
	maker.Must(maker.Command("ssh-keygen", "-q", "-N", "", "-t", "rsa", "-b", "2048", "-f", authority))
	maker.WriteKey(hostKey)
	maker.Must(maker.Command("ssh-keygen", "-q", "-s", authority, "-h", "-I", "beta", "-n", "127.0.0.1", hostKey+".pub"))
	p := openSSHPair(t, "HostKey "+hostKey, "HostCertificate "+hostKey+"-cert.pub")

	p.knownHosts("@cert-authority * " + maker.Read(authority+".pub"))
	p.reachesBeta()

	p.alpha.WriteKey(p.alpha.SSHFile("stranger"))
	p.knownHosts("@cert-authority * " + p.alpha.Read(p.alpha.SSHFile("stranger.pub")))
	p.isRefused("host key", "ssh")
}

func TestUpperCaseInKnownHosts(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t)
	p.configure("HostKeyAlias lab")
	p.knownHosts("LAB " + p.hostKey())
	p.reachesBeta()
}

func TestALiveControlMasterNeedsNoNewLogin(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t)
	sockets := p.shortFolder()
	p.configure("ControlPath %s/%%C", sockets)
	p.options.DirectOnly = true
	p.reachesBeta()

	master := p.alpha.Command("ssh", "-F", p.alpha.SSHConfig(), "-M", "-N", "beta")
	require.NoError(t, master.Start())
	defer func() {
		_ = master.Process.Kill()
		_ = master.Wait()
	}()
	require.Eventually(t, func() bool {
		return p.alpha.Wait(p.alpha.Command("ssh", "-F", p.alpha.SSHConfig(), "-O", "check", "beta")).Code == 0
	}, time.Minute, 50*time.Millisecond)

	// A new login would wait for ever, as for a key that nobody touches.
	p.server.SetLink(fleettest.Link{Silent: true})
	p.options.DirectOnly = false
	p.reachesBeta()
}

// Each key logs in to an account of its own, as on a git host. ssh says which is right.
func TestKeysAreOfferedInSSHsOrder(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t)
	key := p.alpha.SSHFile
	for _, name := range []string{"first", "second", "unnamed"} {
		p.alpha.WriteKey(key(name))
		p.server.Accept(fmt.Sprintf(`command="echo %s" %s`, name, p.alpha.Read(key(name+".pub"))))
	}
	plain := p.alpha.Read(p.alpha.SSHConfig())
	p.options.DirectOnly = true
	for want, inAgent := range map[string][]string{
		"first": nil, "unnamed": {key("unnamed")}, "second": {key("unnamed"), key("second"), key("first")},
	} {
		p.alpha.Write(p.alpha.SSHConfig(), plain)
		p.configure("IdentityAgent %s\nIdentityFile %s\nIdentityFile %s",
			p.agentWith(inAgent...), key("first"), key("second"))
		assert.Equal(t, want, p.alpha.Must(p.alpha.Command("ssh", "-F", p.alpha.SSHConfig(), "beta", "true")))
		account, err := p.run("true")
		require.NoError(t, err)
		assert.Equal(t, want+"\n", account)
	}
}

func TestASettingThatTheBuiltInClientDoesNotKnowGoesToSSH(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t, "AcceptEnv COLOUR")
	p.configure("SendEnv LANG LC_*\nForwardAgent yes\nServerAliveInterval 30")
	p.options.DirectOnly = true
	p.reachesBeta()

	p.configure("SetEnv COLOUR=green")
	_, err := p.run("true")
	assert.ErrorIs(t, err, machines.ErrNeedsSystemSSH)
	p.options.DirectOnly = false
	said, err := p.run("echo $COLOUR")
	require.NoError(t, err)
	assert.Equal(t, "green\n", said)
}
