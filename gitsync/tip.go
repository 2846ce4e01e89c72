package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/transport"
	"hubsync/internal/base/git"
)

// The remote's tip is remembered in two refs. The fetched ref is hubsync's own: the outbox and
// the exported files are up to date with it. The remote-tracking ref is the user's.

// fetch asks the remote for its tip, and adopts it.
func (s *Syncer) fetch(ctx context.Context) (objects.Hash, error) {
	tip, err := s.download(ctx, false)
	if err != nil {
		return tip, err
	}
	return tip, s.adopt(ctx, tip)
}

// download gets the remote's tip with its history, and fails if that was rewritten. It moves no ref.
func (s *Syncer) download(ctx context.Context, willPush bool) (objects.Hash, error) {
	known, knownErr := s.remote.KnownTip()
	adopted, adoptedErr := s.adoptedTip()
	if err := errors.Join(knownErr, adoptedErr); err != nil {
		return known, err
	}
	tip, err := s.transport.Fetch(ctx, willPush)
	if err != nil {
		return tip, err
	}
	return tip, s.admitTip(ctx, tip, known, adopted)
}

// admitTip checks that tip continues the earlier tips, and gets what a partial clone lacks of it.
func (s *Syncer) admitTip(ctx context.Context, tip objects.Hash, earlier ...objects.Hash) error {
	for _, commit := range slices.Compact(earlier) {
		if err := s.checkContinues(ctx, commit, tip); err != nil {
			return err
		}
	}
	s.prefetch(ctx, tip)
	return nil
}

// recall returns the last known tip without the network. If the user's own git fetched it, recall adopts it.
func (s *Syncer) recall(ctx context.Context) (objects.Hash, error) {
	tip, err := s.remote.KnownTip()
	if err != nil {
		return tip, err
	}
	adopted, err := s.adoptedTip()
	if err != nil || adopted.IsZero() || adopted == tip {
		return tip, err
	}
	if err := s.admitTip(ctx, tip, adopted); err != nil {
		return tip, err
	}
	return tip, s.adopt(ctx, tip)
}

func (s *Syncer) adoptedTip() (objects.Hash, error) {
	return s.objects.Resolve(s.hub.Config.FetchedRef())
}

// lastAdopted returns the newest commit of tip's history that an earlier run has dealt with.
func (s *Syncer) lastAdopted(tip objects.Hash) (objects.Hash, error) {
	since, err := s.adoptedTip()
	if err == nil && since.IsZero() {
		since, err = s.objects.Resolve("HEAD")
	}
	if err != nil {
		return since, err
	}
	return s.objects.MergeBase(since, tip)
}

// adopt makes tip the newest fetched state. The ref moves last, so a run that is killed before leaves this to the next.
func (s *Syncer) adopt(ctx context.Context, tip objects.Hash) error {
	previous, err := s.adoptedTip()
	if err != nil || tip.IsZero() {
		return err
	}
	var moves []refMove
	if previous != tip {
		moves = append(moves, refMove{s.hub.Config.FetchedRef(), previous, tip})
	}
	if err := s.dropPublished(ctx, tip); err != nil {
		return err
	}
	s.warn(s.export(ctx, tip))
	if s.unattended {
		return s.moveRefs(ctx, "fetch", moves)
	}
	return s.track(ctx, "fetch", tip, moves...)
}

// refMove changes a ref, provided that it is still where it was.
type refMove struct {
	name     string
	from, to objects.Hash
}

// track makes the moves, and with them brings the remote-tracking ref forward to tip.
func (s *Syncer) track(ctx context.Context, reason string, tip objects.Hash, moves ...refMove) error {
	tracked, err := s.objects.Resolve(s.remote.TrackingRef())
	if err != nil {
		return err
	}
	lags, err := s.objects.IsAncestor(tracked, tip)
	if err != nil {
		return err
	}
	if !lags || tracked == tip {
		return s.moveRefs(ctx, reason, moves)
	}
	err = s.moveRefs(ctx, reason, append(moves, refMove{s.remote.TrackingRef(), tracked, tip}))
	if now, _ := s.objects.Resolve(s.remote.TrackingRef()); err != nil && now != tracked {
		return s.track(ctx, reason, tip, moves...) // the user's git has just moved it
	}
	return err
}

func (s *Syncer) moveRefs(ctx context.Context, reason string, moves []refMove) error {
	if len(moves) == 0 {
		return nil
	}
	var commands strings.Builder
	for _, move := range moves {
		fmt.Fprintf(&commands, "update %s %s %s\n", move.name, move.to, move.from)
	}
	_, err := s.repo.Do(ctx, git.Request{
		Args:  []string{"-c", transport.PatientWithRefs, "update-ref", "-m", "hubsync: " + reason, "--stdin"},
		Stdin: strings.NewReader(commands.String()),
	})
	return err
}
