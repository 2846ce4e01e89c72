package machines

import (
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMacThatIsRefusedTheLocalNetworkFallsBackOnTheSystemsSSH(t *testing.T) {
	failure := func(code syscall.Errno) error {
		return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", code)}
	}
	assert.ErrorIs(t, dialFailure("darwin", failure(syscall.EHOSTUNREACH)), ErrNeedsSystemSSH)
	assert.NotErrorIs(t, dialFailure("darwin", failure(syscall.ECONNREFUSED)), ErrNeedsSystemSSH)
	assert.NotErrorIs(t, dialFailure("linux", failure(syscall.EHOSTUNREACH)), ErrNeedsSystemSSH)
}
