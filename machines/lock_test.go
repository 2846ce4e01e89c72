package machines_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/lockfile"
	"hubsync/machines"
)

func TestAnotherProgramWaitsForALockThatHubsyncHolds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := lockfile.Lock(t.Context(), path, 0)
	require.NoError(t, err)

	_, err = machines.Lock(t.Context(), path, 0)
	require.ErrorIs(t, err, machines.ErrLocked)

	unlock()
	unlock, err = machines.Lock(t.Context(), path, 0)
	require.NoError(t, err)
	unlock()
}
