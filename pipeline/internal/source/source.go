// Package source gathers what sessions did into one model, whether a turn
// record, a raw trace or a Claude Code transcript tells of it.
package source

import (
	"path"
	"slices"
	"time"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// Horizon is how far back a Log reaches, unless all history was asked for.
const Horizon = 30 * 24 * time.Hour

// Log is the activity of the whole fleet up to the run's clock.
type Log struct {
	Sessions []*Session // those active within the Horizon, oldest first

	Signals Source // the files directly in session-signals/
	Raw     Source // traces, transcripts and unshared signals, on this machine and in the archive
	// BytesRead is how much of Raw this run had to read.
	BytesRead int64

	// Totals counts the records within the Horizon that describe a whole machine
	// or the git log. They are no evidence about any one session.
	Totals int

	LastSeen map[string]time.Time // each machine's newest activity
	Damage   []records.Damage
	// CacheError says why the next run will have to read everything again.
	CacheError error
}

// Source counts one kind of input, before any window or filter.
type Source struct {
	Files, Records, Damaged int
	Newest                  time.Time
}

// Since returns the sessions that were active after from, oldest first.
func (l *Log) Since(from time.Time) []*Session {
	return slices.DeleteFunc(slices.Clone(l.Sessions), func(s *Session) bool { return !s.End.After(from) })
}

// Session is one conversation with Claude Code, its subagents included.
type Session struct {
	ID         string
	Project    string
	Machine    string // "" if no record names it
	Start, End time.Time
	Source     records.Position // its first record

	// Detailed is false for a session known only from old stop records, whose
	// silence about calls and work items means nothing.
	Detailed bool
	// NamesWork is false for a session known only from old traces, which never say what a call was for.
	NamesWork bool
	// Pooled marks a day of an old trace that does not tell its sessions apart.
	Pooled   bool
	PlanMode bool
	Cleared  bool // it began with /clear, or had one

	Steps    []Step // in order; a long turn known only from its turn record keeps only some
	Calls    int    // all calls, however many Steps there are
	Failures int

	Work     []Work     // in the order it was taken up
	Contexts [][]string // the ids of that work, split at each /clear

	// These are sorted and free of repeats.
	Edited, Skills, Audit, Provenance []string
}

// Work is a session's share of one work item.
type Work struct {
	ID           string
	Project      string
	BeforeCommit int // calls before the session's first commit for it, or so far
	Committed    bool
	Source       records.Position
}

// Action is what a call did. Steps share these values, so they must not be changed.
type Action struct {
	records.Step
	Symbol string // the function that an edit touched
	Agent  string // the subagent that made the call
}

// Step is a call, or several equal calls in a row. It is small, since an archive holds millions.
type Step struct {
	*Action
	Times int32
	line  int32
	milli int64
	file  *string
}

// Time is when the call was made, or when its turn ended.
func (s Step) Time() time.Time { return time.UnixMilli(s.milli).UTC() }

// Source is the record that tells of the call.
func (s Step) Source() records.Position { return records.Position{File: *s.file, Line: int(s.line)} }

// Shown returns a step's file or script as a report may show it. The archive
// holds other projects' sessions too, and their paths are not the hub's to publish.
func Shown(file string) string {
	if hubpath.IsAbsolute(file) {
		return "…/" + path.Base(file)
	}
	return file
}
