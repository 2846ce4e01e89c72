package gitsync

import (
	"context"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// Fetched is state.Fetched for a command, which has time to ask git. It first takes in what the user's own git has
// fetched or checked out. It uses no network, and leaves it to the next push or pull to report a failure.
func Fetched(ctx context.Context, h *hub.Hub) state.View {
	if s, err := Open(ctx, h); err == nil {
		defer s.Close()
		_ = state.UpdateFetched(ctx, h, s.planKnownExport)
	}
	return state.Fetched(h)
}

func (s *Syncer) planKnownExport(previous string) (state.Export, error) {
	tip, err := s.remote.KnownTip()
	if err != nil {
		return state.Export{}, err
	}
	// A push exports its tip before it moves the ref, and must not be undone from here.
	exported := plumbing.NewHash(previous)
	if isNewer, _ := s.objects.IsAncestor(tip, exported); isNewer && !tip.IsZero() {
		tip = exported
	}
	return s.planExport(previous, tip)
}

// export makes tip the state that state.Fetched shows.
func (s *Syncer) export(ctx context.Context, tip objects.Hash) error {
	plan := func(previous string) (state.Export, error) { return s.planExport(previous, tip) }
	if err := state.UpdateFetched(ctx, s.hub, plan); err != nil {
		return hint.With(fmt.Errorf("sessions may be given an older memory: %w", err),
			"remove the cause, then run `hubsync pull`")
	}
	return nil
}

func (s *Syncer) planExport(previous string, tip objects.Hash) (state.Export, error) {
	roots := state.FetchedRoots(s.hub)
	export := state.Export{Commit: commitName(tip), Files: s.objects.FS(tip), Bases: map[string]state.Base{}}
	changes, err := s.objects.Diff(plumbing.NewHash(previous), tip, roots...)
	export.Afresh = previous == "" || err != nil
	if err != nil {
		// Git has dropped the previous commit after a rewrite of the history.
		if changes, err = s.objects.Diff(objects.Hash{}, tip, roots...); err != nil {
			return export, err
		}
	}
	for _, change := range changes {
		export.Changed = append(export.Changed, change.Path)
	}
	// The hub's branch is covered too, since that is where the user is likely to switch next.
	branch := s.remote.BranchRef()
	for head, ref := range map[string]string{state.Head(s.hub): "HEAD", "ref: " + branch: branch} {
		if export.Bases[head], err = s.baseOf(ref, tip, roots); err != nil {
			return export, err
		}
	}
	return export, nil
}

func (s *Syncer) baseOf(ref string, tip objects.Hash, roots []string) (state.Base, error) {
	commit, err := s.objects.Resolve(ref)
	if err != nil {
		return nil, err
	}
	shared, err := s.objects.MergeBase(commit, tip)
	if err != nil {
		return nil, err
	}
	changes, err := s.objects.Diff(shared, tip, roots...)
	base := state.Base{}
	for _, change := range changes {
		base[change.Path] = commitName(change.From.Hash)
	}
	return base, err
}

// Newest returns the hub as it was last fetched, whatever is checked out. It uses no network and changes nothing.
// The snapshot has no commit and no files before the first fetch, and can be read until the Syncer is closed.
func (s *Syncer) Newest() (state.Snapshot, error) {
	tip, err := s.remote.KnownTip()
	return state.Snapshot{FS: s.objects.FS(tip), Commit: commitName(tip)}, err
}
