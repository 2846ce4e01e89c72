// Package newest shows a hub as it was last fetched, together with what is new in the checkout.
// So the commands that read agree on any branch and in any worktree. It never uses the network.
package newest

import (
	"context"
	"io/fs"

	"hubsync/gitsync"
	"hubsync/internal/change"
	"hubsync/internal/hub"
)

// State can be read until it is closed, by one goroutine at a time.
type State struct {
	hub     *hub.Hub
	syncer  *gitsync.Syncer // nil if the checkout is all there is
	fetched change.Snapshot
}

// Open never fails: a hub without git or a remote is just its files. Whatever syncs says what is wrong with those.
func Open(ctx context.Context, h *hub.Hub) *State {
	s := &State{hub: h}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return s
	}
	fetched, err := syncer.Newest()
	if err != nil || fetched.Commit == "" {
		syncer.Close()
		return s
	}
	s.syncer, s.fetched = syncer, fetched
	return s
}

// Close ends the git process that the state is read through.
func (s *State) Close() {
	if s.syncer != nil {
		s.syncer.Close()
	}
}

// Commit is the fetched commit, or "" if there is none.
func (s *State) Commit() string { return s.fetched.Commit }

// IsPublished reports whether the remote had the file at the last fetch.
func (s *State) IsPublished(file string) bool {
	if s.syncer == nil {
		return false
	}
	_, err := fs.Stat(s.fetched, file)
	return err == nil
}

// Views returns the checkout's files and, if there are any, the fetched ones.
func (s *State) Views() []fs.FS {
	if s.syncer == nil {
		return []fs.FS{s.hub.WorkingTree()}
	}
	return []fs.FS{s.hub.WorkingTree(), s.fetched.FS}
}
