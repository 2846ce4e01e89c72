package gitsync

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/state"
)

// run is one push, pull or update of the checkout.
type run struct {
	Result
	contacted bool // the remote answered
	scanned   bool // Held is complete
	compared  bool // the checkout was compared with the tip, so UpToDate and Blocked are known
	// elsewhere means a linked worktree on a branch of its own, which is not meant to follow the remote.
	elsewhere bool
}

// warn adds a fault that does not stop the run to its result.
func (s *Syncer) warn(err error) {
	if err != nil {
		s.notify(hint.NoticeOf(err))
	}
}

func (s *Syncer) notify(notices ...hint.Notice) {
	for _, notice := range notices {
		if !slices.Contains(s.notices, notice) {
			s.notices = append(s.notices, notice)
		}
	}
}

// result completes what a run did with the notices that came up on the way.
func (s *Syncer) result(r *run) Result {
	r.Notices = append(r.Notices, s.notices...)
	s.notices = nil
	return r.Result
}

// exclusively does work under the lock, and notes for status and hooks how it went.
func (s *Syncer) exclusively(ctx context.Context, work func(*run, state.SyncStatus) error) (Result, error) {
	r := &run{Result: s.newResult()}
	unlock, err := lockRepository(ctx, s.hub)
	if err != nil {
		return r.Result, err
	}
	defer unlock()
	last, err := state.ReadSyncStatus(s.hub)
	if err != nil {
		return r.Result, err
	}
	err = work(r, last)
	if err == nil && r.contacted {
		s.warn(s.tidy(ctx))
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.warn(s.noteOutcome(r, err))
	}
	return s.result(r), err
}

func (s *Syncer) noteOutcome(r *run, failure error) error {
	before, err := state.ReadSyncStatus(s.hub)
	if err != nil {
		return err
	}
	after := before
	if failure != nil {
		after.Fail(s.hub.Now(), failure)
	} else {
		s.noteSuccess(r, &after)
	}
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return state.UpdateSyncStatus(s.hub, func(status *state.SyncStatus) { *status = after })
}

func (s *Syncer) noteSuccess(r *run, status *state.SyncStatus) {
	if r.contacted {
		status.Succeed(s.hub.Now())
	}
	if r.scanned {
		status.Held = append([]state.Held(nil), r.Held...)
	}
	if !r.compared {
		return
	}
	// The status is the clone's, and tells of its main checkout.
	if !s.hub.InWorktree() || r.UpToDate {
		status.Blocked = r.Blocked
	}
	if status.Dropped != nil {
		s.notify(*status.Dropped)
	}
	if !s.unattended {
		status.Dropped = nil // a person has now read it
	}
}

// report adds to the result what became of the files.
func (r *run) report(scan worktree.Scan, files []merged) {
	r.scanned = true
	r.Held = append(r.Held, scan.Held...)
	r.Notices = append(r.Notices, scan.Notices...)
	for _, m := range files {
		if m.changed {
			r.Published = append(r.Published, File{Path: m.path, Added: m.added, Removed: m.removed, Deleted: !m.exists})
		}
		if m.held != nil && !slices.Contains(r.Held, *m.held) {
			r.Held = append(r.Held, *m.held)
		}
		if m.lost.exists {
			r.conflict(m.path)
		}
		if m.unfinished {
			r.Notices = append(r.Notices, hint.Notice{
				Message: "the last line of " + m.path + " is unfinished, and waits",
				Next:    "if nothing is still writing it, end it with a newline",
			})
		}
	}
}

func (r *run) conflict(path string) {
	if !slices.Contains(r.Conflicts, path) {
		r.Conflicts = append(r.Conflicts, path)
	}
}
