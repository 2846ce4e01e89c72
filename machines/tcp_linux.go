package machines

import (
	"net"

	"golang.org/x/sys/unix"
)

// setupReads covers a login: the server's greeting alone is read a byte at a time.
const setupReads = 128

// promptAcks acknowledges the first packets at once. Until a session starts,
// sshd holds each small packet back until the last is acknowledged, and Linux
// waits 40 ms to do that when it has nothing to send.
func promptAcks(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &promptConn{TCPConn: tcp}
	}
	return conn
}

type promptConn struct {
	*net.TCPConn
	reads int
}

func (c *promptConn) Read(buffer []byte) (int, error) {
	if c.reads < setupReads {
		c.reads++
		// The kernel clears the option by itself. Without it the login is only slower.
		if raw, err := c.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
		}
	}
	return c.TCPConn.Read(buffer)
}
