package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/transport"
	"hubsync/internal/base/hint"
)

// maxStalls is how often a push may lose a race although the tip has not moved. That
// happens while another push holds the remote's lock, or for ever if that lock is stale.
const maxStalls = 6

// sender moves the remote's branch from tip to commit.
type sender func(ctx context.Context, tip, commit objects.Hash) error

// failedPush is an attempt to push. Only the next fetch shows whether it lost a race.
type failedPush struct {
	commit, onto objects.Hash
	err          error
	stalls       int // attempts in a row that failed on the same tip
}

// deliver pushes the commit that build makes on the remote's tip, and starts
// over while others are faster. It returns the tip it leaves. The caller holds the lock.
func (s *Syncer) deliver(
	ctx context.Context, send sender, build func(tip objects.Hash) (objects.Hash, error),
) (objects.Hash, error) {
	checkReaders, stop := s.watchReaders(ctx)
	defer stop()
	var last failedPush
	var retrying time.Duration
	for attempt := 0; ; attempt++ {
		started := time.Now()
		tip, err := s.download(ctx, true)
		if err != nil {
			return tip, err
		}
		if arrived, err := s.explain(last, tip); arrived || err != nil {
			return tip, cmp.Or(err, s.adopt(ctx, tip))
		}
		cost := time.Since(started)

		commit, err := build(tip)
		if err == nil && commit != tip {
			err = checkReaders()
		}
		if err != nil || commit == tip {
			return tip, cmp.Or(err, s.adopt(ctx, tip))
		}

		// The tip is adopted only if the commit fails to replace it, which halves what a push writes to the disk.
		started = time.Now()
		err = send(ctx, tip, commit)
		if err == nil {
			return commit, s.adopt(ctx, commit)
		}
		if adoptErr := s.adopt(ctx, tip); adoptErr != nil || !mayBeALostRace(err) {
			return tip, cmp.Or(adoptErr, err)
		}
		last = last.followedBy(commit, tip, err)
		cost += time.Since(started)

		pause := backoff(attempt, cost)
		retrying += cost + pause
		if attempt > 0 && retrying > s.hub.Config.Sync.RetryFor {
			return tip, hint.With(fmt.Errorf("gave up on %s after %d attempts: %w", s.remote, attempt+1, err),
				"records wait for the next run")
		}
		if err := sleep(ctx, pause); err != nil {
			return tip, err
		}
	}
}

// mayBeALostRace holds for any refusal, since every hosting service has its own words for one.
func mayBeALostRace(err error) bool {
	return errors.Is(err, transport.ErrMoved) || errors.Is(err, transport.ErrRefused) || errors.Is(err, ErrUnreachable)
}

func (f failedPush) followedBy(commit, onto objects.Hash, err error) failedPush {
	next := failedPush{commit: commit, onto: onto, err: err, stalls: 1}
	if onto == f.onto {
		next.stalls += f.stalls
	}
	return next
}

// explain compares a failed push with the tip that was fetched after it.
// It reports whether the commit arrived after all, and fails if another attempt would fail too.
func (s *Syncer) explain(failed failedPush, tip objects.Hash) (arrived bool, err error) {
	switch {
	case failed.err == nil:
		return false, nil
	case tip != failed.onto:
		// The connection may have broken after the remote had taken the commit.
		return s.objects.IsAncestor(failed.commit, tip)
	case !errors.Is(failed.err, transport.ErrMoved):
		return false, failed.err
	case failed.stalls == maxStalls:
		return false, s.remote.Refused(failed.err.Error())
	}
	return false, nil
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
