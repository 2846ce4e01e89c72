package workqueue

import (
	"context"
	"errors"
	"runtime"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

const lockPatience = 2 * time.Minute

// scriptLock is the file that shell scripts flock while they take an id.
const scriptLock = "/tmp/workspace-hub-next-id.lock"

// Lock keeps every other allocator on this machine, shell scripts included, out of the queue.
func Lock(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	unlockQueue, err := lockQueue(ctx, h)
	if err != nil {
		return nil, err
	}
	unlockScripts, err := lockScripts(ctx)
	if err != nil {
		unlockQueue()
		return nil, err
	}
	return func() { unlockScripts(); unlockQueue() }, nil
}

func lockQueue(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	unlock, err = files.Lock(ctx, h.SharedPrivate("work-queue.lock"), lockPatience)
	if errors.Is(err, files.ErrLocked) {
		err = hint.With(err, "wait for the other hubsync that is filing work items, then try again")
	}
	return unlock, err
}

func lockScripts(ctx context.Context) (unlock func(), err error) {
	if runtime.GOOS == "windows" {
		return func() {}, nil
	}
	unlock, err = files.Lock(ctx, scriptLock, lockPatience)
	if err != nil && !errors.Is(err, files.ErrLocked) && ctx.Err() == nil {
		// The file is another user's, or /tmp is closed to us: no script of ours can lock it either.
		return func() {}, nil
	}
	return unlock, hint.With(err, "wait for the script that is taking an id, then try again")
}
