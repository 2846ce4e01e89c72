// Package source reads what sessions did, for the rules. Load returns only the sessions that the privacy gate lets
// into git, and no path outside a project. Personal returns what the user may see on this machine.
//
// A session's calls come from its transcript, else from a trace that an earlier hubsync stored, else from its turn
// records. Nothing is cached: files that were last written before the window are skipped, and the rest are read.
package source

import (
	"slices"
	"time"

	"hubsync/internal/hub/records"
)

// Horizon is how far back a Log reaches, unless all history was asked for.
const Horizon = 30 * 24 * time.Hour

// Log is the activity of the whole fleet up to the run's clock.
type Log struct {
	Sessions []*Session // those active within the Horizon, oldest first
	// FilteredOut are those of other agents, machines or projects than Personal was asked for.
	FilteredOut []*Session
	Private     int // how many private sessions of that time were left out

	Signals Source // the files directly in session-signals/
	// Raw counts the transcripts, traces and unshared signals on this machine and in the archive. Files that were
	// skipped for their age add no records.
	Raw Source
	// Searched lists the folders in which Personal looked.
	Searched []string

	// Totals counts the records within the Horizon that describe a whole machine
	// or the git log. They are no evidence about any one session.
	Totals int

	LastSeen map[string]time.Time // each machine's newest activity
	Damage   []records.Damage
}

// Since returns the sessions that were active after from, oldest first.
func (l *Log) Since(from time.Time) []*Session {
	return slices.DeleteFunc(slices.Clone(l.Sessions), func(s *Session) bool { return !s.End.After(from) })
}

// Source counts one kind of input.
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

func (s *Source) join(other Source) {
	s.Files += other.Files
	s.Records += other.Records
	s.Damaged += other.Damaged
	s.Newest = Later(s.Newest, other.Newest)
}
