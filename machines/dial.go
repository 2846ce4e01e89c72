// Package machines connects a fleet's machines over SSH.
package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

const (
	defaultConnectTimeout = 10 * time.Second
	defaultIdleTimeout    = 30 * time.Second
)

// DialOptions adjusts a connection. The zero value gives the defaults.
type DialOptions struct {
	// ConnectTimeout limits connecting, handshake and login together. The default is 10 s.
	ConnectTimeout time.Duration
	// IdleTimeout limits waiting for a host that makes no progress. The default is 30 s.
	IdleTimeout time.Duration
	// DirectOnly makes Dial fail with ErrNeedsSystemSSH rather than start the system's ssh.
	DirectOnly bool
}

// ErrNeedsSystemSSH marks a failure that the system's ssh might not have: a setting, an
// algorithm or a way to log in that the built-in client lacks, or a host key that it refuses.
var ErrNeedsSystemSSH = errors.New("this host needs the system's ssh")

type needsSystemSSH struct{ error }

func (e needsSystemSSH) Unwrap() error      { return e.error }
func (needsSystemSSH) Is(target error) bool { return target == ErrNeedsSystemSSH }

// Dial connects to target, an ssh config alias or user@host:port, as an
// unattended `ssh` would, and always checks the host's key. The connection
// lasts until it is closed or ctx ends.
//
// Through the system's ssh each channel is a connection of its own, so a
// failure to connect shows when the first channel is used.
func Dial(ctx context.Context, env hub.Env, target string, options DialOptions) (*Conn, error) {
	options.ConnectTimeout = cmp.Or(options.ConnectTimeout, defaultConnectTimeout)
	options.IdleTimeout = cmp.Or(options.IdleTimeout, defaultIdleTimeout)
	h, err := resolve(ctx, env, target)
	if err != nil {
		return nil, err
	}
	c := newConn(ctx, h, options)
	c.transport, err = dialDirect(c.ctx, h, options.ConnectTimeout)
	if errors.Is(err, ErrNeedsSystemSSH) {
		if !haveSystemSSH() {
			err = errors.Unwrap(err) // there is nothing to fall back on
		} else if !options.DirectOnly {
			refusal, _ := errors.AsType[hostKeyError](err)
			c.transport = &systemSSH{ctx: c.ctx, host: h, timeout: options.ConnectTimeout, keyRefusal: refusal.error}
			err = nil
		}
	}
	if err != nil {
		c.Close()
		return nil, h.cannotConnect(err)
	}
	return c, nil
}

// Compressed returns a second way to the same host, through the system's ssh with compression, which
// the built-in client lacks. It returns nil if there is no ssh, or c compresses already. It ends with c.
func (c *Conn) Compressed() *Conn {
	if !haveSystemSSH() || c.host.enabled("compression") {
		return nil
	}
	second := newConn(c.ctx, c.host, c.options)
	second.transport = &systemSSH{ctx: second.ctx, host: c.host, timeout: c.options.ConnectTimeout, compress: true}
	return second
}

func (h *host) cannotConnect(err error) error {
	if hint.Next(err) == "" {
		err = hint.With(err, "check that the machine is on, and that `%s` works without a prompt", h.commandLine("ssh"))
	}
	return fmt.Errorf("connect to %s: %w", h.alias, err)
}

func connectTimedOut(timeout time.Duration) error {
	return fmt.Errorf("timed out: no SSH login within %s", timeout)
}
