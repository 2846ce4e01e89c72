package machines

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"hubsync/internal/base/hint"
)

const (
	noExitCode     = -1
	maxErrorOutput = 16 << 10
	// writeStep is small enough that a slow link still shows progress.
	writeStep = 32 << 10
)

// Channel is a remote command or subsystem: writes are its input, and reads its output.
type Channel struct {
	conn    *Conn
	stream  stream
	stderr  lastOutput
	listens bool
}

// ExitError is a remote command that ended badly.
type ExitError struct {
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	return cmp.Or(strings.TrimSpace(e.Stderr), fmt.Sprintf("the remote command ended with exit code %d", e.Code))
}

// Read returns io.EOF when the output ends for any reason. Wait tells which.
func (c *Channel) Read(buffer []byte) (int, error) {
	if !c.listens {
		c.conn.countWaiter(+1)
		defer c.conn.countWaiter(-1)
	}
	n, err := c.stream.Read(buffer)
	if n > 0 {
		c.conn.progressed()
	}
	return n, c.conn.blame(err)
}

func (c *Channel) Write(data []byte) (written int, err error) {
	for step := range slices.Chunk(data, writeStep) {
		err := c.conn.Await(func() error {
			n, err := c.stream.Write(step)
			written += n
			return err
		})
		if errors.Is(err, io.EOF) {
			err = io.ErrClosedPipe // or a caller may take it for the end of what it was reading
		}
		if err != nil {
			return written, err
		}
		if len(step) == writeStep {
			c.conn.progressed()
		}
	}
	return written, nil
}

// CloseWrite ends the command's input.
func (c *Channel) CloseWrite() error { return c.conn.Await(c.stream.CloseWrite) }

// Close abandons the command. The connection stays open.
func (c *Channel) Close() error {
	// This fails only if the channel has ended already.
	_ = c.conn.Await(c.stream.Close)
	return nil
}

// Stderr returns the end of what the command has written there so far.
func (c *Channel) Stderr() string { return c.stderr.String() }

// Wait returns when the command has ended: nil, an *ExitError, or why the connection failed.
func (c *Channel) Wait() error {
	return c.conn.Await(func() error {
		switch code, err := c.stream.wait(); {
		case err != nil || code == 0:
			return err
		case code == noExitCode:
			return hint.With(fmt.Errorf("the connection to %s was lost", c.conn.host.alias),
				"check the machine and the network, then run the command again")
		default:
			return &ExitError{Code: code, Stderr: c.Stderr()}
		}
	})
}

// lastOutput keeps the end of what is written to it.
type lastOutput struct {
	mu   sync.Mutex
	kept []byte
}

func (o *lastOutput) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, data...)
	o.kept = o.kept[max(0, len(o.kept)-maxErrorOutput):]
	return len(data), nil
}

func (o *lastOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.kept)
}
