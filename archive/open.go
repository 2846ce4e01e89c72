package archive

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// This file sends sessions that are still open, so that they can go on elsewhere even if they never end.

const (
	// sendEvery is the least time between two pushes that follow turns.
	sendEvery = time.Minute
	// settleTime lets an agent write a turn's last rows, which may follow the hook.
	settleTime = time.Second
	// sendPatience is how long such a push waits for the one before it, which may be a machine's first.
	sendPatience = time.Hour

	lastSendFile    = "last-send.json"
	lastSendVersion = 1
)

// SendAfterTurns captures the work of the sessions whose turn has ended, and pushes. It is for a background process:
// if the last such push began less than a minute ago it waits out the rest, unless another process does already.
// reload brings the hub's config up to date after that wait.
func SendAfterTurns(ctx context.Context, h *hub.Hub, reload func() error) error {
	hadTurns, uncaptured := captureWork(ctx, h)
	// The primary serves its own sessions and their work from where they are. One without an address must pull.
	if primary, _ := h.Config.Lookup(h.Config.Primary); !hadTurns || hostOf(h, primary).target == "" {
		return uncaptured
	}
	leaveQueue, err := files.Lock(ctx, h.SharedPrivate("next-send.lock"), 0)
	if errors.Is(err, files.ErrLocked) {
		return uncaptured // the holder has yet to begin its push, so that covers these turns
	} else if err != nil {
		return err
	}
	unlock, err := awaitSend(ctx, h)
	leaveQueue()
	if err != nil {
		return err
	}
	defer unlock()
	time.Sleep(settleTime)
	if err := reload(); err != nil {
		return err
	}
	_, err = push(ctx, h, PushOptions{})
	return errors.Join(uncaptured, err)
}

// awaitSend returns when a push may begin, and notes that one has.
func awaitSend(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	file := h.SharedPrivate(lastSendFile)
	last, err := files.Load[time.Time](file, lastSendVersion)
	if err != nil {
		return nil, err
	}
	wait := min(last.Add(sendEvery).Sub(h.Now()), sendEvery) // the clock may have been set back
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !files.IsDir(filepath.Dir(file)) {
		return nil, errors.New("the hub has been removed")
	}
	if unlock, err = files.Lock(ctx, h.SharedPrivate("send.lock"), sendPatience); err != nil {
		return nil, err
	}
	if err := files.Save(file, lastSendVersion, h.Now()); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
