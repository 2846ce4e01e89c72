package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// This file keeps processes on one machine out of each other's way.

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("another process holds the lock")

// Lock takes the lock file at path, waiting up to patience for its holder. The
// system releases a lock when its holder dies, so none is ever stale.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	return take(ctx, path, patience, false)
}

// LockShared is Lock for a holder that others who Share may work beside. It keeps out only those who Lock.
func LockShared(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	return take(ctx, path, patience, true)
}

func take(ctx context.Context, path string, patience time.Duration, shared bool) (unlock func(), err error) {
	if err := MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	try, keepTrying := lock.TryLock, lock.TryLockContext
	if shared {
		try, keepTrying = lock.TryRLock, lock.TryRLockContext
	}
	held, err := try()
	if !held && err == nil {
		waiting, cancel := context.WithTimeoutCause(ctx, patience, ErrLocked)
		defer cancel()
		held, err = keepTrying(waiting, 5*time.Millisecond)
		if !held && waiting.Err() != nil {
			err = context.Cause(waiting)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	Share(path)
	// Closing the file releases the lock even if unlocking fails.
	return func() { _ = lock.Unlock() }, nil
}
