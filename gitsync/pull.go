package gitsync

import (
	"context"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/hub/state"
)

// Pull fetches and settles the checkout. It publishes nothing.
func (s *Syncer) Pull(ctx context.Context) (Result, error) {
	return s.follow(ctx, func(r *run) (objects.Hash, error) {
		tip, err := s.fetch(ctx)
		r.contacted = err == nil
		return tip, err
	})
}

// Settle is Pull without the network: it follows the remote as it was last seen, such as after Publish.
func (s *Syncer) Settle(ctx context.Context) (Result, error) {
	return s.follow(ctx, func(*run) (objects.Hash, error) { return s.recall(ctx) })
}

func (s *Syncer) follow(ctx context.Context, findTip func(*run) (objects.Hash, error)) (Result, error) {
	return s.exclusively(ctx, func(r *run, _ state.SyncStatus) error {
		tip, err := findTip(r)
		if err != nil {
			return err
		}
		if err := swapStore(s.hub).CarryOver(); err != nil {
			return err
		}
		err = s.settle(ctx, r, tip, objects.Hash{})
		r.Partial = !r.Settled
		return err
	})
}

// CheckRemote fails unless the remote answers and has the branch, or no branch yet. It changes nothing.
func (s *Syncer) CheckRemote(ctx context.Context) error { return s.remote.Check(ctx) }

// Fetch brings the newest fetched state up to date, and leaves the checkout alone.
// The remote-tracking branch moves too, unless the Syncer is unattended.
func (s *Syncer) Fetch(ctx context.Context) error {
	_, err := s.exclusively(ctx, func(*run, state.SyncStatus) error {
		_, err := s.fetch(ctx)
		return err
	})
	return err
}

// RemoteBranches returns the remote's branches, and the one that a clone of it would be on. It changes nothing.
func (s *Syncer) RemoteBranches(ctx context.Context) (names []string, initial string, err error) {
	return s.remote.Branches(ctx)
}

// FetchDefaultTip makes FETCH_HEAD the tip of the remote's default branch. It leaves the repository shallow.
func (s *Syncer) FetchDefaultTip(ctx context.Context) error { return s.remote.FetchDefaultTip(ctx) }
