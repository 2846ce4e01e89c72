package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"hubsync/internal/base/hint"
)

// request is what a channel is opened for, in the SSH protocol's words.
type request struct{ kind, name string }

// transport is x/crypto/ssh or the system's ssh.
type transport interface {
	open(r request, stderr *lastOutput) (stream, error)
}

type stream interface {
	io.ReadWriteCloser
	CloseWrite() error
	// wait returns the command's exit code, or why it could not be run.
	wait() (int, error)
}

// Conn is an SSH connection. It is safe for concurrent use. When the host
// makes no progress on any channel while something waits for it, all of them fail.
type Conn struct {
	ctx       context.Context
	end       context.CancelCauseFunc
	host      *host
	options   DialOptions
	transport transport

	mu       sync.Mutex
	waiting  int
	deadline time.Time
	watchdog *time.Timer
	answered bool
}

var errClosed = errors.New("the connection is closed")

func newConn(ctx context.Context, h *host, options DialOptions) *Conn {
	c := &Conn{host: h, options: options}
	c.ctx, c.end = context.WithCancelCause(ctx)
	return c
}

// Direct reports whether all channels share one connection, so that another costs little.
func (c *Conn) Direct() bool {
	_, ok := c.transport.(direct)
	return ok
}

// Close ends the connection and every channel.
func (c *Conn) Close() {
	c.end(errClosed)
	if system, ok := c.transport.(*systemSSH); ok {
		system.running.Wait()
	}
}

// Start runs a command through the host's shell.
func (c *Conn) Start(command string) (*Channel, error) {
	channel, err := c.open(request{"exec", command})
	if err != nil {
		return nil, fmt.Errorf("run %s on %s: %w", command, c.host.alias, err)
	}
	return channel, nil
}

// SFTP starts the sftp subsystem. An SFTP client reads even when it expects
// nothing, so these reads do not count as waiting: put each request in Await.
func (c *Conn) SFTP() (*Channel, error) {
	channel, err := c.open(request{"subsystem", "sftp"})
	if err != nil {
		err = fmt.Errorf("start SFTP on %s: %w", c.host.alias, err)
		return nil, hint.With(err, "%s", cmp.Or(hint.Next(err), "enable `Subsystem sftp` in that machine's sshd_config"))
	}
	channel.listens = true
	return channel, nil
}

// Listen is Start for a command that may rightly stay silent: reads do not count as waiting.
func (c *Conn) Listen(command string) (*Channel, error) {
	channel, err := c.Start(command)
	if err == nil {
		channel.listens = true
	}
	return channel, err
}

func (c *Conn) open(r request) (*Channel, error) {
	channel := &Channel{conn: c}
	err := c.Await(func() (err error) {
		channel.stream, err = c.transport.open(r, &channel.stderr)
		return err
	})
	return channel, err
}

// Await runs an operation that waits for the host, under the idle timeout. If
// it fails because the connection has ended, the error says why that was.
func (c *Conn) Await(operation func() error) error {
	c.countWaiter(+1)
	defer c.countWaiter(-1)
	return c.blame(operation())
}

func (c *Conn) blame(err error) error {
	if err != nil && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return err
}

func (c *Conn) progressed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.connecting() {
		// The idle timeout takes over, and may be the shorter one.
		c.answered = true
		if c.watchdog != nil {
			c.watchdog.Reset(c.options.IdleTimeout)
		}
	}
	c.extend()
}

func (c *Conn) extend() { c.deadline = time.Now().Add(c.patience()) }

// connecting reports whether the system's ssh has yet to get through.
func (c *Conn) connecting() bool { return !c.answered && !c.Direct() }

func (c *Conn) patience() time.Duration {
	if c.connecting() {
		return c.options.ConnectTimeout
	}
	return c.options.IdleTimeout
}

func (c *Conn) countWaiter(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == 0 {
		c.extend()
	}
	c.waiting += change
	if c.watchdog == nil {
		c.watchdog = time.AfterFunc(time.Until(c.deadline), c.checkProgress)
	}
}

func (c *Conn) checkProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch left := time.Until(c.deadline); {
	case c.waiting == 0:
		c.watchdog = nil
	case left > 0:
		c.watchdog.Reset(left)
	case c.connecting():
		c.end(c.host.cannotConnect(connectTimedOut(c.options.ConnectTimeout)))
	default:
		c.end(hint.With(fmt.Errorf("%s stalled: timed out after %s without progress", c.host.alias, c.options.IdleTimeout),
			"check the machine and the network, then run the command again"))
	}
}
