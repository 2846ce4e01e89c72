package transport

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

var errTimeout = errors.New("no answer in time")

// longestTransfer ends a transfer that trickles for ever, which would keep every other run out.
const longestTransfer = 2 * time.Hour

// WithDeadline bounds one step that waits for another program.
func (r Remote) WithDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Hub.Config.Sync.Timeout, errTimeout)
}

// untilSilent bounds a transfer: the context ends once bytesMoved has stood still for sync.timeout.
func (r Remote) untilSilent(ctx context.Context, bytesMoved func() int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timeout := r.Hub.Config.Sync.Timeout
	go func() {
		looks := time.NewTicker(min(timeout/10+time.Millisecond, time.Second))
		defer looks.Stop()
		started, moved := time.Now(), bytesMoved()
		for movedAt := started; time.Since(movedAt) < timeout && time.Since(started) < timeout+longestTransfer; {
			select {
			case <-ctx.Done():
				return
			case <-looks.C:
			}
			if latest := bytesMoved(); latest != moved {
				moved, movedAt = latest, time.Now()
			}
		}
		cancel(errTimeout)
	}()
	return ctx, func() { cancel(nil) }
}

// byteCounter counts what is written to it.
type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}
