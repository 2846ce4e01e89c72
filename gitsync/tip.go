package gitsync

import (
	"context"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/change"
)

// Tip returns the hub as it was last fetched. It can be read until the Syncer is closed.
func (s *Syncer) Tip() (change.Snapshot, error) {
	tip, err := s.remote.KnownTip()
	return s.snapshot(tip), err
}

// Base returns the newest commit that the checkout and Tip share. It is empty if they share none.
func (s *Syncer) Base(ctx context.Context) (change.Snapshot, error) {
	tip, err := s.remote.KnownTip()
	if err != nil {
		return change.Snapshot{}, err
	}
	head, err := s.objects.Resolve("HEAD")
	if err != nil {
		return change.Snapshot{}, err
	}
	base, err := s.mergeBase(ctx, head, tip)
	return s.snapshot(base), err
}

func (s *Syncer) snapshot(commit objects.Hash) change.Snapshot {
	return change.Snapshot{FS: s.objects.FS(commit), Commit: commitName(commit)}
}
