package gitsync

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"hubsync/internal/hint"
	"hubsync/internal/syncstatus"
)

// Result is what a push or a pull did, or would do.
type Result struct {
	Branch string `json:"branch"` // such as origin/main
	Commit string `json:"commit"` // its tip afterwards; "" if it has none
	DryRun bool   `json:"dry_run"`

	Published []File   `json:"published"`
	Replayed  []string `json:"replayed"` // the subjects of the user's commits that were published
	Received  []string `json:"received"` // the paths that came into the checkout from other machines

	Held        []syncstatus.Held `json:"held"`
	Conflicts   []string          `json:"conflicts"` // the paths whose local version lost and was kept
	NotReplayed *hint.Notice      `json:"not_replayed,omitempty"`
	Settled     bool              `json:"settled"`           // the checkout has all that the remote had
	Blocked     *hint.Notice      `json:"blocked,omitempty"` // why it has not
	Notices     []hint.Notice     `json:"notices"`
	// Partial means that something needs a person.
	Partial bool `json:"partial"`
}

// File is one published file. The counts are of records, and zero for other files.
type File struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Deleted bool   `json:"deleted"`
}

// Warnings returns all that a person should hear about.
func (r Result) Warnings() []hint.Notice {
	warnings := slices.Clone(r.Notices)
	for _, held := range r.Held {
		warnings = append(warnings, hint.Notice{Message: "held " + held.Path + ": " + held.Reason, Next: held.Next})
	}
	for _, path := range r.Conflicts {
		warnings = append(warnings, hint.Notice{
			Message: "conflict in " + path + ": the remote's version stands, and this machine's is kept",
			Next:    "see it with `hubsync conflicts show " + path + "`",
		})
	}
	// Commits that were left also block the checkout, and one next step serves for both.
	if notice := cmp.Or(r.NotReplayed, r.Blocked); notice != nil {
		warnings = append(warnings, *notice)
	}
	return warnings
}

func (s *Syncer) newResult() Result {
	return Result{
		Branch: s.remote.String(), Published: []File{}, Replayed: []string{}, Received: []string{},
		Held: []syncstatus.Held{}, Conflicts: []string{}, Notices: []hint.Notice{},
	}
}

// run is one push, pull or settle.
type run struct {
	Result
	contacted bool // the remote answered
	scanned   bool // Held is complete
	settling  bool // Settled and Blocked are known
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
func (s *Syncer) exclusively(ctx context.Context, work func(*run, syncstatus.Status) error) (Result, error) {
	r := &run{Result: s.newResult()}
	unlock, err := s.lock(ctx)
	if err != nil {
		return r.Result, err
	}
	defer unlock()
	last, err := syncstatus.Read(s.hub)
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
	before, err := syncstatus.Read(s.hub)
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
	return syncstatus.Update(s.hub, func(status *syncstatus.Status) { *status = after })
}

func (s *Syncer) noteSuccess(r *run, status *syncstatus.Status) {
	if r.contacted {
		status.Succeed(s.hub.Now())
	}
	if r.scanned {
		status.Held = append([]syncstatus.Held(nil), r.Held...)
	}
	if !r.settling {
		return
	}
	// The status is the clone's, and tells of its main checkout.
	if !s.hub.InWorktree() || r.Settled {
		status.Blocked = r.Blocked
	}
	if status.Dropped != nil {
		s.notify(*status.Dropped)
	}
	if !s.unattended {
		status.Dropped = nil // a person has now read it
	}
}
