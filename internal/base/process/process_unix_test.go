//go:build unix

package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADetachedProgramDoesNotHoldAWrappersDescriptor(t *testing.T) {
	// A duplicate stays open across exec, like the 3>&1 of a wrapper script.
	inherited, err := syscall.Dup(int(os.Stdout.Fd()))
	require.NoError(t, err)
	defer syscall.Close(inherited)

	answer := filepath.Join(t.TempDir(), "answer")
	const script = `if [ -e "/dev/fd/$1" ]; then echo held; else echo free; fi >"$0"`
	require.NoError(t, Detach(exec.Command("sh", "-c", script, answer, strconv.Itoa(inherited))))
	var said []byte
	require.Eventually(t, func() bool {
		said, _ = os.ReadFile(answer)
		return len(said) > 0
	}, time.Minute, 5*time.Millisecond)
	require.Equal(t, "free\n", string(said))
}
