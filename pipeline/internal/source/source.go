// Package source gathers what sessions did into one model, whether a turn record, a
// hook's trace or an agent's transcript tells of it. The privacy gate is here:
// Load gives the rules no session that is private, and no path outside a project.
//
// Each raw file becomes a digest, which is cached. The digests' streams of events and the turn
// records are sorted into the accounts of each session, and these are merged into a Session.
package source

import (
	"iter"
	"slices"
	"time"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/toolcall"
)

// Horizon is how far back a Log reaches, unless all history was asked for.
const Horizon = 30 * 24 * time.Hour

// Log is the activity of the whole fleet up to the run's clock.
type Log struct {
	Sessions []*Session // those active within the Horizon, oldest first
	// Private and AgentSteps count the sessions of that time that were left out.
	Private, AgentSteps int
	// Requests yields those of the Sessions in the last two weeks, each once.
	Requests iter.Seq[Request] `json:"-"`

	Signals Source // the files directly in session-signals/
	Raw     Source // traces, transcripts and unshared signals, on this machine and in the archive
	// BytesRead is how much of Raw this run had to read.
	BytesRead int64
	// Searched lists the folders in which Personal looked.
	Searched []string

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
	Files   int       `json:"files"`
	Records int       `json:"records"`
	Damaged int       `json:"damaged"`
	Newest  time.Time `json:"newest,omitzero"` // of the records up to the clock
}

// Add counts a record of some date.
func (s *Source) Add(date, now time.Time) {
	s.Records++
	if !date.After(now) {
		s.Newest = Later(s.Newest, date)
	}
}

// Since returns the sessions that were active after from, oldest first.
func (l *Log) Since(from time.Time) []*Session {
	return slices.DeleteFunc(slices.Clone(l.Sessions), func(s *Session) bool { return !s.End.After(from) })
}

// Session is one conversation with an agent, its subagents included.
type Session struct {
	ID      string
	Agent   string // claude, codex or gemini
	Machine string // "" if no record names it
	Project string
	// Root is the top of its checkout on its machine, or "" if no transcript tells. It must not be published.
	Root       string `json:"-"`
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
	Failures int    // without the calls that were refused, interrupted or cancelled
	Asides   []Aside
	Approved []Approval

	Work     []Work     // in the order it was taken up
	Contexts [][]string // the ids of that work, split at each /clear

	// These are sorted and free of repeats. Edited has only the project's own files.
	Edited, Skills, Audit, Provenance []string
}

// Relative returns a path relative to the session's checkout if it lies inside, and otherwise absolute.
func (s *Session) Relative(file string) string {
	if s.Root == "" {
		return hubpath.Place{}.Relative(file)
	}
	return hubpath.Place{Roots: []string{s.Root}}.Relative(file)
}

// Work is a session's share of one work item.
type Work struct {
	ID           string
	BeforeCommit int // calls before the session's first commit for it, or so far
	Committed    bool
	Source       records.Position
}

// Action is what a call did. Its file and script are relative to the project, or else
// base names. Steps share these values, so they must not be changed.
type Action struct {
	records.Step
	Op      toolcall.Op
	Agent   string // the subagent that made the call
	Detail  string `json:"-"` // a packed mistake.Seen; only transcripts tell
	Outside bool   // its file or script is known to be no part of the project
	Asked   bool   // the user was asked leave for it; only traces tell
	Again   bool   // the hook found it identical to the call before
}

// WentWrong reports whether a call failed by itself, rather than being stopped or finding nothing.
func (a *Action) WentWrong() bool {
	return toolcall.IsFailure(a.Failed) && !toolcall.IsLookup(a.Run)
}

// Step is a call, or several equal calls in a row. It is small, since an archive holds millions.
type Step struct {
	*Action
	Times int32
	// Input is equal for identical calls. It is 0 unless a transcript tells of the call.
	Input  uint32
	symbol *string // apart from the Action, which would otherwise seldom be shared
	moment
}

// Symbol returns the function that an edit touched, or "".
func (s Step) Symbol() string {
	if s.symbol == nil {
		return ""
	}
	return *s.symbol
}

// moment is when something happened, and the record that tells of it.
type moment struct {
	milli int64
	file  *string
	line  int32
	took  int32 // in milliseconds
}

// Time is when the call was made, or when its turn ended.
func (m moment) Time() time.Time { return time.UnixMilli(m.milli).UTC() }

// Took is the time from the call to its result, or 0 if that is not known.
func (m moment) Took() time.Duration { return time.Duration(m.took) * time.Millisecond }

// Source is the evidence: a place that `hubsync sessions show` opens. For a session without
// a transcript it is the line of its turn record in git, or else the session's id alone.
func (m moment) Source() records.Position { return records.Position{File: *m.file, Line: int(m.line)} }

// Aside is something other than a call that a rule wants of a transcript, such as a hook's run.
type Aside struct {
	Kind, Text string
	Failed     bool
	Took       time.Duration
	Time       time.Time
	Source     records.Position
}

// Approval is what the user allowed in one turn, on being asked.
type Approval struct {
	records.Approval
	Time   time.Time
	Source records.Position
}
