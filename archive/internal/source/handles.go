package source

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pkg/sftp"
	"golang.org/x/sync/semaphore"
)

const (
	mostHandles = 512
	// fewHandles is where the limit starts again on a host that has run out.
	fewHandles = 16
)

// handles keeps the files that are open on a host within its limit. SFTP does not tell
// that limit, and has one error for reaching it and for most other trouble. So a
// request that fails is tried again alone, and if it then succeeds, the limit is lowered.
type handles struct {
	free *semaphore.Weighted
	cost atomic.Int64 // of one handle; raising it lowers the limit
}

func newHandles() *handles {
	h := &handles{free: semaphore.NewWeighted(mostHandles)}
	h.cost.Store(1)
	return h
}

// take runs open when there is room. Unless that fails, call release once the handle is closed.
func (h *handles) take(open func() error) (release func(), err error) {
	for {
		cost := h.acquire()
		release = func() { h.free.Release(cost) }
		err = open()
		if err == nil {
			return release, nil
		}
		release()
		if _, unexplained := errors.AsType[*sftp.StatusError](err); !unexplained || cost == mostHandles {
			return nil, err
		}
		_ = h.free.Acquire(context.Background(), mostHandles)
		if cost == h.cost.Load() {
			return h.tryAlone(open)
		}
		h.free.Release(mostHandles) // another request has lowered the limit meanwhile
	}
}

// tryAlone is called with every handle taken.
func (h *handles) tryAlone(open func() error) (release func(), err error) {
	if err := open(); err != nil {
		h.free.Release(mostHandles)
		return nil, err
	}
	cost := max(2*h.cost.Load(), mostHandles/fewHandles)
	h.cost.Store(cost)
	h.free.Release(mostHandles - cost)
	return func() { h.free.Release(cost) }, nil
}

func (h *handles) acquire() (cost int64) {
	for {
		cost = h.cost.Load()
		// Every holder waits under the connection's timeout, so this needs none.
		_ = h.free.Acquire(context.Background(), cost)
		if cost == h.cost.Load() {
			return cost
		}
		h.free.Release(cost)
	}
}
