package gitsync

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/transport"
	"hubsync/internal/hint"
)

// maxStalls is how often a push may fail although the tip has not moved. That
// happens while another push holds the remote's lock, or for ever if it is stale.
const maxStalls = 6

// deliver pushes the commit that build makes on the remote's tip, and starts
// over while others are faster. It returns the tip it leaves. The caller holds the lock.
func (s *Syncer) deliver(
	ctx context.Context,
	build func(tip objects.Hash) (objects.Hash, error),
) (objects.Hash, error) {
	var sent, sentOnto objects.Hash
	var failure error
	var retrying time.Duration
	for attempt, stalls := 0, 0; ; attempt++ {
		started := time.Now()
		tip, err := s.transport.Fetch(ctx, true)
		if err != nil {
			return tip, err
		}
		if errors.Is(failure, ErrUnreachable) {
			// The connection broke, perhaps after the remote had taken the commit.
			if base, err := s.mergeBase(ctx, sent, tip); err != nil || base == sent {
				return tip, err
			}
		}
		if failure != nil && tip == sentOnto {
			if stalls++; errors.Is(failure, ErrUnreachable) {
				return tip, failure
			} else if stalls == maxStalls {
				return tip, s.remote.Refused(failure.Error())
			}
		} else {
			stalls = 0
		}
		cost := time.Since(started)
		sent, err = build(tip)
		if err != nil || sent == tip {
			return tip, err
		}
		started, sentOnto = time.Now(), tip
		failure = s.transport.Push(ctx, tip, sent)
		if !errors.Is(failure, transport.ErrMoved) && !errors.Is(failure, ErrUnreachable) {
			return sent, failure
		}
		cost += time.Since(started)
		pause := backoff(attempt, cost)
		if retrying += cost + pause; attempt > 0 && retrying > s.hub.Config.Sync.RetryFor {
			return tip, hint.With(fmt.Errorf("gave up on %s after %d attempts: %w", s.remote, attempt+1, failure),
				"records wait for the next run")
		}
		if err := sleep(ctx, pause); err != nil {
			return tip, err
		}
	}
}

// backoff spreads the losers of a race over a window that grows with each loss.
// It is measured in what an attempt costs, so it suits fast and slow remotes alike.
func backoff(attempt int, cost time.Duration) time.Duration {
	window := min(max(cost, 20*time.Millisecond)<<min(attempt, 4), 5*time.Second)
	return rand.N(window)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
