package gitsync

import (
	"cmp"
	"slices"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/state"
)

// Result is what a push or a pull did, or would do.
type Result struct {
	Branch string `json:"branch"` // such as origin/main
	Commit string `json:"commit"` // its tip afterwards; "" if it has none
	DryRun bool   `json:"dry_run"`

	Published []File   `json:"published"`
	Replayed  []string `json:"replayed"` // the subjects of the user's commits that were published
	Received  []string `json:"received"` // the paths that came into the checkout from other machines

	Held        []state.Held  `json:"held"`
	Conflicts   []string      `json:"conflicts"` // the paths whose local version lost and was kept
	NotReplayed *hint.Notice  `json:"not_replayed,omitempty"`
	UpToDate    bool          `json:"settled"`           // the checkout has all that the remote had
	Blocked     *hint.Notice  `json:"blocked,omitempty"` // why it has not
	Notices     []hint.Notice `json:"notices"`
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
		Held: []state.Held{}, Conflicts: []string{}, Notices: []hint.Notice{},
	}
}
