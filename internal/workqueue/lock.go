package workqueue

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/machines"
)

const lockPatience = 2 * time.Minute

// scriptLock is the file that shell scripts flock while they take an id.
const scriptLock = "/tmp/workspace-hub-next-id.lock"

// Lock keeps every other allocator on this machine, shell scripts included, out of the queue.
func Lock(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	unlockOwn, err := machines.Lock(ctx, h.SharedPrivate("work-queue.lock"), lockPatience)
	if err != nil {
		return nil, whileLocked(err)
	}
	unlockScripts, err := lockScripts(ctx)
	if err != nil {
		unlockOwn()
		return nil, whileLocked(err)
	}
	// The holder may leave items that wait to be published.
	_ = os.Remove(allPublishedStamp(h))
	return func() { unlockScripts(); unlockOwn() }, nil
}

func lockScripts(ctx context.Context) (unlock func(), err error) {
	if runtime.GOOS == "windows" {
		return func() {}, nil
	}
	unlock, err = machines.Lock(ctx, scriptLock, lockPatience)
	if err != nil && !errors.Is(err, machines.ErrLocked) && ctx.Err() == nil {
		// The file is another user's, or /tmp is closed to us: no script of ours can lock it either.
		return func() {}, nil
	}
	return unlock, err
}

func whileLocked(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return hint.With(err, "make the repository writable")
	}
	return hint.With(err, "wait for the other command that is filing work items, then try again")
}

// allPublishedStamp exists while no item waits, which saves each push from reading the whole queue.
func allPublishedStamp(h *hub.Hub) string { return h.Private("work-queue.published.v1") }
