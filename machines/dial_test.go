package machines_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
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
	"golang.org/x/crypto/ssh/knownhosts"

	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/machines"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// pair is a machine, alpha, that may log in to another, beta.
type pair struct {
	*testing.T
	alpha, beta *fleettest.Machine
	server      *fleettest.Server
	options     machines.DialOptions
}

func newPair(t *testing.T, serve func(*fleettest.Machine) *fleettest.Server) *pair {
	f := fleettest.New(t)
	p := &pair{T: t, alpha: f.Clone("alpha"), beta: f.Clone("beta")}
	p.options.ConnectTimeout = time.Minute
	p.server = serve(p.beta)
	p.server.Authorize(p.alpha)
	return p
}

func openSSHPair(t *testing.T, settings ...string) *pair {
	fleettest.NeedOpenSSH(t)
	return newPair(t, func(m *fleettest.Machine) *fleettest.Server { return m.ServeOpenSSH(settings...) })
}

// everyWay runs a test on both servers, and through the system's ssh.
func everyWay(t *testing.T, test func(*pair)) {
	t.Parallel()
	t.Run("built-in server", func(t *testing.T) { test(newPair(t, (*fleettest.Machine).ServeSSH)) })
	t.Run("OpenSSH", func(t *testing.T) { test(openSSHPair(t)) })
	t.Run("system ssh", func(t *testing.T) {
		p := openSSHPair(t)
		p.configure("Compression yes")
		test(p)
	})
}

// configure puts lines at the top of alpha's ssh config.
func (p *pair) configure(format string, args ...any) {
	p.alpha.Write(p.alpha.SSHConfig(), fmt.Sprintf(format, args...)+"\n"+p.alpha.Read(p.alpha.SSHConfig()))
}

func (p *pair) knownHosts(lines ...string) {
	p.alpha.Write(p.alpha.SSHFile("known_hosts"), strings.Join(lines, "\n")+"\n")
}

func (p *pair) run(command string) (string, error) {
	conn, err := machines.Dial(p.Context(), p.alpha.Hub().Env, "beta", p.options)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return output(conn, command)
}

func output(conn *machines.Conn, command string) (string, error) {
	channel, err := conn.Start(command)
	if err != nil {
		return "", err
	}
	said, err := io.ReadAll(channel)
	if err == nil {
		err = channel.Wait()
	}
	return string(said), err
}

func (p *pair) reachesBeta() {
	p.Helper()
	home, err := p.run("echo $HOME")
	require.NoError(p, err)
	assert.Equal(p, p.beta.Home+"\n", home)
}

func (p *pair) isRefused(problem, next string) {
	p.Helper()
	_, err := p.run("true")
	require.ErrorContains(p, err, problem)
	assert.Contains(p, hint.Next(err), next)
}

func TestCommandsHaveInputOutputAndAnExitCode(t *testing.T) {
	everyWay(t, func(p *pair) {
		conn, err := machines.Dial(p.Context(), p.alpha.Hub().Env, "beta", p.options)
		require.NoError(p, err)
		defer conn.Close()
		echo, err := conn.Start("cat")
		require.NoError(p, err)

		_, err = output(conn, "echo no such repository >&2; exit 7")
		var exit *machines.ExitError
		require.ErrorAs(p, err, &exit)
		assert.Equal(p, 7, exit.Code)
		assert.Contains(p, exit.Stderr, "no such repository\n")

		sent := strings.Repeat("a line\n", 50_000)
		go func() {
			_, err := io.WriteString(echo, sent)
			assert.NoError(p, err)
			assert.NoError(p, echo.CloseWrite())
		}()
		echoed, err := io.ReadAll(echo)
		require.NoError(p, err)
		assert.True(p, sent == string(echoed))
		assert.NoError(p, echo.Wait())
		assert.Equal(p, conn.Direct(), p.server.Connections() == 1)
	})
}

func TestAnUnknownOrChangedHostKeyIsRefusedWhateverTheConfigSays(t *testing.T) {
	everyWay(t, func(p *pair) {
		p.configure("StrictHostKeyChecking no")
		p.knownHosts()
		p.isRefused("host key is unknown", "check the fingerprint")
		assert.Equal(p, "\n", p.alpha.Read(p.alpha.SSHFile("known_hosts")))

		p.knownHosts(knownhosts.Line([]string{p.server.Address()}, p.alpha.WriteKey(p.alpha.SSHFile("other")).PublicKey()))
		p.isRefused("host key has changed", "ssh-keygen -R")
	})
}

func TestAKeyThatIsNotAuthorisedNamesTheFix(t *testing.T) {
	everyWay(t, func(p *pair) {
		p.alpha.WriteKey(p.alpha.SSHFile("id_ed25519"))
		p.isRefused("permission denied", "ssh-copy-id")
	})
}

func TestASilentHostTimesOut(t *testing.T) {
	everyWay(t, func(p *pair) {
		p.server.SetLink(fleettest.Link{Silent: true})
		p.options.ConnectTimeout = 200 * time.Millisecond
		p.isRefused("timed out", "check that the machine is on")
	})
}

func TestACommandThatMakesNoProgressTimesOut(t *testing.T) {
	everyWay(t, func(p *pair) {
		p.options.IdleTimeout = 200 * time.Millisecond
		_, err := p.run("echo started; cat")
		assert.ErrorContains(p, err, "beta stalled")
	})
}

func TestADroppedConnectionIsNotTheEndOfTheOutput(t *testing.T) {
	everyWay(t, func(p *pair) {
		p.server.SetLink(fleettest.Link{DropAfter: 100_000})
		_, err := p.run("seq 200000")
		require.Error(p, err)
		assert.NotEmpty(p, hint.Next(err))
	})
}

func TestTheHomeFolderIsTheOneGiven(t *testing.T) {
	everyWay(t, func(p *pair) {
		compression, _, _ := strings.Cut(p.alpha.Read(p.alpha.SSHConfig()), "Host")
		p.alpha.Write(p.alpha.SSHConfig(), compression)
		env := p.alpha.Hub().Env
		env.SSHConfig = ""
		conn, err := machines.Dial(p.Context(), env, p.server.User+"@"+p.server.Address(), p.options)
		require.NoError(p, err)
		defer conn.Close()
		_, err = output(conn, "true")
		assert.NoError(p, err)
	})
}

func TestKnownHostsAsSSHWritesThem(t *testing.T) {
	t.Parallel()
	p := newPair(t, (*fleettest.Machine).ServeSSH)
	p.options.DirectOnly = true
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(p.server.HostKey)))
	name := knownhosts.Normalize(p.server.Address())

	for _, lines := range [][]string{
		{knownhosts.HashHostname(name) + " " + key},
		{"# a comment", "a damaged line", "elsewhere," + name + " " + key + " with a note\r"},
		{"127.0.0.1 " + key},
	} {
		p.knownHosts(lines...)
		p.reachesBeta()
	}
	p.knownHosts(name+" "+key, "@revoked * "+key)
	p.isRefused("revoked", "ssh")

	p.configure("HostKeyAlias lab")
	p.knownHosts("lab " + key)
	p.reachesBeta()
}

func TestAHostKnownByOnlyOneOfItsKeyTypes(t *testing.T) {
	t.Parallel()
	fleettest.NeedOpenSSH(t)
	maker, dir := fleettest.New(t).Clone("maker"), t.TempDir()
	var settings []string
	for _, kind := range []string{"ecdsa", "rsa"} {
		maker.Must(
			maker.Command("ssh-keygen", "-q", "-N", "", "-t", kind, "-b", map[string]string{"ecdsa": "256", "rsa": "2048"}[kind],
				"-f", filepath.Join(dir, kind)),
		)
		settings = append(settings, "HostKey "+filepath.Join(dir, kind))
	}
	p := openSSHPair(t, settings...)
	p.options.DirectOnly = true
	p.reachesBeta()
	for _, kind := range []string{"ecdsa", "rsa"} {
		p.knownHosts(knownhosts.Normalize(p.server.Address()) + " " + maker.Read(filepath.Join(dir, kind+".pub")))
		p.reachesBeta()
	}
}

func TestAKeyWithAPassphraseWorksThroughTheAgent(t *testing.T) {
	fleettest.NeedUnix(t, "an agent's socket")
	t.Parallel()
	p := newPair(t, (*fleettest.Machine).ServeSSH)
	p.options.DirectOnly = true
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("a passphrase"))
	require.NoError(t, err)
	p.alpha.Write(p.alpha.SSHFile("id_ed25519"), string(pem.EncodeToMemory(locked)))
	authorized, err := ssh.NewPublicKey(public)
	require.NoError(t, err)
	p.server.Accept(string(ssh.MarshalAuthorizedKey(authorized)))
	p.isRefused("passphrase protected", "ssh-agent")

	keys := agent.NewKeyring()
	require.NoError(t, keys.Add(agent.AddedKey{PrivateKey: private}))
	socket := filepath.Join(os.Getenv("HOME"), "agent") // short enough for a socket's name
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keys, conn)
		}
	}()
	p.configure("IdentityAgent %s\nIdentitiesOnly yes", socket)
	p.reachesBeta()
}

func TestJumpHostsAndProxyCommands(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t)
	gateway := fleettest.New(t).Clone("gateway").ServeOpenSSH()
	gateway.Authorize(p.alpha)
	plain := p.alpha.Read(p.alpha.SSHConfig())

	p.options.DirectOnly = true
	p.configure("Host beta\n ProxyJump gateway,gateway")
	p.reachesBeta()
	assert.EqualValues(t, 2, gateway.Connections())

	p.alpha.Write(p.alpha.SSHConfig(), "ProxyJump gateway\n"+plain)
	p.isRefused("circle", "ProxyJump none")

	p.alpha.Write(p.alpha.SSHConfig(), plain)
	p.configure("Host beta\n ProxyCommand ssh -F %s -W %%h:%%p gateway", p.alpha.SSHConfig())
	_, err := p.run("true")
	assert.ErrorIs(t, err, machines.ErrNeedsSystemSSH)
	p.options.DirectOnly = false
	p.reachesBeta()
	assert.EqualValues(t, 3, gateway.Connections())
}

func TestAnAlgorithmThatOnlySSHHasFallsBackOnIt(t *testing.T) {
	t.Parallel()
	p := openSSHPair(t, "Ciphers aes128-ctr", "MACs umac-128-etm@openssh.com")
	p.reachesBeta()
}

func TestNoSSHProgramIsNeeded(t *testing.T) {
	p := newPair(t, (*fleettest.Machine).ServeSSH)
	env := p.alpha.Hub().Env
	t.Setenv("PATH", t.TempDir())
	conn, err := machines.Dial(t.Context(), env, p.server.User+"@"+p.server.Address(), p.options)
	require.NoError(t, err)
	conn.Close()
	assert.False(t, machines.HasAlias(env, "beta"), "only ssh reads its config")
}
