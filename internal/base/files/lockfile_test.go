package files

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALockHasOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := Lock(t.Context(), path, 0)
	require.NoError(t, err)

	_, err = Lock(t.Context(), path, 10*time.Millisecond)
	require.ErrorIs(t, err, ErrLocked)

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, err = Lock(interrupted, path, time.Hour)
	require.ErrorIs(t, err, context.Canceled)

	time.AfterFunc(10*time.Millisecond, unlock)
	unlockAgain, err := Lock(t.Context(), path, time.Hour)
	require.NoError(t, err, "a patient caller gets the lock when it is released")
	unlockAgain()
}
