// Package rule is the contract between the pipeline and its rules: what a Rule is, what it reads, and what it finds.
package rule

import (
	"io/fs"
	"path"
	"sync"
	"time"

	"hubsync/internal/base/git"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/source"
)

// Input is the hub as one run sees it. Rules change nothing but Edits and the Journal.
type Input struct {
	Hub    *hub.Hub
	Config hub.Pipeline
	Now    time.Time        // read once, in the primary's zone
	Redact *redact.Redactor // see Clean

	DryRun     bool // nothing may be written, and no agent may run
	AllHistory bool

	Files fs.FS // the tracked files, as the run found them
	Disk  fs.FS // the checkout, for inputs that git ignores
	Edits *Edits

	Git    git.Repo
	Commit string // where git logs start; "" without a repository or commits
	Pushed bool   // Commit is known to be on the remote

	Corrections []*records.Correction // oldest first, none later than Now
	Activity    *source.Log           // nil if it could not be read
	Items       []workqueue.Item
	Filed       []Filed // the items that the pipeline filed
	Vetoes      Vetoes
	Reports     []Past // of the last 90 days, newest first, none later than Now

	Rules   []Rule   // all of them, in the order in which they run
	Earlier Outcomes // what the phases before this one found

	Journal
	shared sync.Map
}

// NewInput returns the Input for a view of the hub's tracked files, before any source is read.
func NewInput(h *hub.Hub, files fs.FS) *Input {
	in := &Input{Hub: h, Config: h.Config.Pipeline, Now: h.Now(), Files: files}
	in.Edits = &Edits{hub: files, found: map[string][]byte{}, written: map[string][]byte{}}
	// The report lists these two even if they cannot be read.
	in.Sources = map[string]Source{path.Base(hub.CorrectionsDir): {}, path.Base(hub.SignalsDir): {}}
	// The config was validated, so its patterns compile.
	in.Redact, _ = redact.New(h.Config.Redact.Patterns)
	return in
}

// Week returns the 7 days that ended n weeks before the clock. Week 0 is this week.
func (in *Input) Week(n int) Window {
	end := in.Now.Add(-time.Duration(n) * Week)
	return Window{Start: end.Add(-Week), End: end}
}

// Days returns the n days that end at the clock.
func (in *Input) Days(n int) Window {
	return Window{Start: in.Now.Add(-time.Duration(n) * Day), End: in.Now}
}

// Days and weeks have a fixed length, so that no time zone flips a verdict.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// Window is a span of time.
type Window = source.Window
