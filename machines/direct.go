package machines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"hubsync/internal/base/hint"
)

// maxJumps stops a ProxyJump that leads back to itself.
const maxJumps = 8

// direct is one connection made by x/crypto/ssh, with any number of channels.
type direct struct{ client *ssh.Client }

// dialer connects within the setup context. What it connects lives until life ends.
type dialer struct{ life, setup context.Context }

func dialDirect(ctx context.Context, h *host, timeout time.Duration) (transport, error) {
	setup, cancel := context.WithTimeoutCause(ctx, timeout, connectTimedOut(timeout))
	defer cancel()
	client, err := dialer{life: ctx, setup: setup}.connect(h, 0)
	if err != nil && setup.Err() != nil {
		err = context.Cause(setup)
	}
	return direct{client}, err
}

func (d dialer) connect(h *host, jumps int) (*ssh.Client, error) {
	if setting := h.beyondDirect(); setting != "" {
		return nil, needsSystemSSH{fmt.Errorf("the ssh config uses %s, which needs the ssh program", setting)}
	}
	checkKey, keyTypes, err := h.hostKeyCheck()
	if err != nil {
		return nil, err
	}
	keys := h.loadKeys(d.setup)
	if keys.mayDifferFromSSH() && haveSystemSSH() {
		return nil, needsSystemSSH{errors.New("ssh may choose another key than the built-in client")}
	}
	conn, err := d.reach(h, jumps)
	if err != nil {
		return nil, dialFailure(runtime.GOOS, err)
	}
	hangUp := func() { _ = conn.Close() }
	context.AfterFunc(d.life, hangUp)
	defer context.AfterFunc(d.setup, hangUp)()

	loggingIn := false
	config := &ssh.ClientConfig{
		User: h.user(), HostKeyCallback: checkKey, HostKeyAlgorithms: keyTypes,
		Auth: []ssh.AuthMethod{ssh.PublicKeysCallback(func() ([]ssh.Signer, error) {
			loggingIn = true
			return keys.signers, nil
		})},
	}
	supported := ssh.SupportedAlgorithms()
	config.Ciphers = h.algorithms("ciphers", supported.Ciphers)
	config.KeyExchanges = h.algorithms("kexalgorithms", supported.KeyExchanges)
	config.MACs = h.algorithms("macs", supported.MACs)
	session, channels, requests, err := ssh.NewClientConn(promptAcks(conn), h.address(), config)
	if err == nil {
		return ssh.NewClient(session, channels, requests), nil
	}
	if refused, ok := errors.AsType[hostKeyError](err); ok {
		// ssh reads known_hosts in more ways than the library does, and has the last word.
		return nil, needsSystemSSH{refused}
	}
	// ssh may still get in, by Kerberos, a hardware key or a keychain.
	if loggingIn && !errors.Is(err, io.EOF) || strings.Contains(err.Error(), "unable to authenticate") {
		return nil, needsSystemSSH{h.loginRefused(keys.unusable)}
	}
	if _, lost := errors.AsType[*net.OpError](err); lost || errors.Is(err, io.EOF) {
		return nil, err
	}
	// The host is there, and the two do not understand each other.
	return nil, needsSystemSSH{err}
}

// dialFailure marks the failures to reach a host that the system's ssh might not have.
func dialFailure(system string, err error) error {
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		// ssh asks the system, which may have more ways to look up a name, such as mDNS.
		return needsSystemSSH{hint.With(err,
			"install OpenSSH's client, without which no ssh config is read, or give the host as user@host:port")}
	}
	// This is how macOS keeps a launch agent off the local network, which Apple's own ssh may use.
	if system == "darwin" && errors.Is(err, syscall.EHOSTUNREACH) {
		return needsSystemSSH{err}
	}
	return err
}

// reach opens the stream to the host's SSH port, through its jump hosts if it has any.
func (d dialer) reach(h *host, jumps int) (net.Conn, error) {
	if !h.enabled("proxyjump") {
		network := "tcp" + map[string]string{"inet": "4", "inet6": "6"}[h.value("addressfamily")]
		return new(net.Dialer).DialContext(d.setup, network, h.address())
	}
	if jumps == maxJumps {
		return nil, hint.With(errors.New("ProxyJump goes round in a circle"),
			"give the jump host `ProxyJump none` in the ssh config")
	}
	route := h.expandPath(h.value("proxyjump"))
	comma := strings.LastIndexByte(route, ',')
	last, err := resolve(d.setup, h.env, route[comma+1:])
	if err != nil {
		return nil, err
	}
	if comma > 0 {
		last.values["proxyjump"] = []string{route[:comma]}
		delete(last.values, "proxycommand")
	}
	client, err := d.connect(last, jumps+1)
	if errors.Is(err, ErrNeedsSystemSSH) {
		return nil, needsSystemSSH{fmt.Errorf("jump host %s: %w", last.alias, errors.Unwrap(err))}
	} else if err != nil {
		return nil, fmt.Errorf("jump host %s: %w", last.alias, err)
	}
	return client.DialContext(d.setup, "tcp", h.address())
}

func (d direct) open(r request, stderr *lastOutput) (stream, error) {
	channel, requests, err := d.client.OpenChannel("session", nil)
	if err != nil {
		return nil, err
	}
	s := &directStream{Channel: channel, code: noExitCode, ended: make(chan struct{})}
	go s.watch(requests, stderr)
	accepted, err := channel.SendRequest(r.kind, true, ssh.Marshal(struct{ Name string }{r.name}))
	if err == nil && !accepted {
		err = errors.New("the server refused")
	}
	if err != nil {
		_ = channel.Close()
		return nil, err
	}
	return s, nil
}

type directStream struct {
	ssh.Channel
	code  int
	ended chan struct{}
}

// watch collects the command's error output and exit code.
func (s *directStream) watch(requests <-chan *ssh.Request, stderr io.Writer) {
	defer close(s.ended)
	var copying sync.WaitGroup
	defer copying.Wait()
	copying.Go(func() { _, _ = io.Copy(stderr, s.Stderr()) })
	for r := range requests {
		var exit struct{ Code uint32 }
		if r.Type == "exit-status" && ssh.Unmarshal(r.Payload, &exit) == nil {
			s.code = int(exit.Code)
		}
		_ = r.Reply(false, nil)
	}
}

func (s *directStream) wait() (int, error) {
	<-s.ended
	return s.code, nil
}
