package gitsync

import (
	"context"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/hub/state"
)

// Pull fetches and updates the checkout. It publishes nothing.
func (s *Syncer) Pull(ctx context.Context) (Result, error) {
	return s.exclusively(ctx, func(r *run, _ state.SyncStatus) error {
		tip, err := s.fetch(ctx)
		if err != nil {
			return err
		}
		r.contacted = true
		return s.follow(ctx, r, tip)
	})
}

// UpdateCheckout is Pull without the network, for use after Publish. If the checkout has to stay behind,
// it takes what is published out of the working tree, as Push does.
func (s *Syncer) UpdateCheckout(ctx context.Context) (Result, error) {
	return s.exclusively(ctx, func(r *run, _ state.SyncStatus) error {
		tip, err := s.recall(ctx)
		if err == nil {
			err = s.follow(ctx, r, tip)
		}
		if err == nil && !r.UpToDate {
			s.warn(s.takeBack(ctx, tip))
		}
		return err
	})
}

func (s *Syncer) follow(ctx context.Context, r *run, tip objects.Hash) error {
	if err := swapStore(s.hub).CarryOver(); err != nil {
		return err
	}
	err := s.update(ctx, r, tip, objects.Hash{})
	r.Partial = !r.UpToDate
	return err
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
