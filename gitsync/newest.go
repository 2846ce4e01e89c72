package gitsync

import "hubsync/internal/hub/state"

// Newest returns the hub as it was last fetched, whatever is checked out. It uses no network and changes nothing.
// The snapshot has no commit and no files before the first fetch, and can be read until the Syncer is closed.
func (s *Syncer) Newest() (state.Snapshot, error) {
	tip, err := s.remote.KnownTip()
	return state.Snapshot{FS: s.objects.FS(tip), Commit: commitName(tip)}, err
}
