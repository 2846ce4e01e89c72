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
}

func (r *run) notice(err error) {
	if err != nil {
		r.Notices = append(r.Notices, hint.NoticeOf(err))
	}
}

// exclusively does work under the lock, and notes for status and hooks how it went.
func (s *Syncer) exclusively(ctx context.Context, work func(*run, syncstatus.Status) error) (Result, error) {
	r := &run{Result: s.newResult()}
	unlock, err := s.lock(ctx)
	if err != nil {
		return r.Result, err
	}
	defer unlock()
	before, err := syncstatus.Read(s.hub)
	if err != nil {
		return r.Result, err
	}
	if err = work(r, before); err == nil && r.contacted {
		r.notice(s.tidy(ctx))
	}
	if after := r.status(before, s, err); !errors.Is(ctx.Err(), context.Canceled) && !reflect.DeepEqual(before, after) {
		r.notice(syncstatus.Update(s.hub, func(status *syncstatus.Status) { *status = after }))
	}
	return r.Result, err
}

func (r *run) status(status syncstatus.Status, s *Syncer, err error) syncstatus.Status {
	if err != nil {
		status.Fail(s.hub.Now(), err)
		return status
	}
	if r.contacted {
		status.Succeed(s.hub.Now())
	}
	if r.scanned {
		status.Held = append([]syncstatus.Held(nil), r.Held...)
	}
	status.Blocked = r.Blocked
	return status
}
