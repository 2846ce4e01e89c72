// Package machines keeps a fleet's machines out of each other's way, and connects them over SSH.
package machines

import (
	"context"
	"time"

	"hubsync/internal/lockfile"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = lockfile.ErrLocked

// Lock takes the lock file at path, waiting up to patience for its holder. It is here for other programs.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	return lockfile.Lock(ctx, path, patience)
}
