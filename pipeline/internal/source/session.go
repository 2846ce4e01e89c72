package source

import (
	"iter"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
)

// Session is one conversation with an agent, its subagents included.
type Session struct {
	// Without a transcript, Session has only the ID, the times, PlanMode and perhaps the Machine. Its folders, like
	// the Place's, must not be published.
	transcript.Session
	Project string
	Place   project.Project
	Source  records.Position // its first record

	// Transcribed is true if its calls come from a transcript, so that their commands and errors are known.
	Transcribed bool
	// Detailed is false for a session known only from old stop records, which list no calls or work items.
	Detailed bool
	// NamesWork is false for a session known only from old traces, which never say what a call was for.
	NamesWork bool
	// Pooled marks a day of an old trace that does not tell its sessions apart.
	Pooled  bool
	Cleared bool // it began with /clear, or had one

	Steps    []Step // in order; a long turn known only from its turn record keeps only some
	Calls    int    // all calls, however many Steps there are
	Failures int    // without the calls that were refused, interrupted or cancelled
	Hooks    []*HookRun
	Approved []Approval

	// Scope stands for its project in observations.
	Scope     string
	published []lesson.Observation
	Spent     Spent

	Work     []Work     // in the order it was taken up
	Contexts [][]string // the ids of that work, split at each /clear

	// These are sorted and free of repeats. Edited has only the project's own files.
	Edited, Skills, Audit, Provenance []string
}

// relativeTo returns a path relative to a checkout if it lies inside, and otherwise absolute.
func relativeTo(root, file string) string {
	if root == "" {
		return files.Place{}.Relative(file)
	}
	return files.Place{Roots: []string{root}}.Relative(file)
}

// StepsIn yields the steps that lie in a window, in order, with their places in Steps.
func (s *Session) StepsIn(window Window) iter.Seq2[int, *Step] {
	return func(yield func(int, *Step) bool) {
		for i := range s.Steps {
			if window.Holds(s.Steps[i].Time) && !yield(i, &s.Steps[i]) {
				return
			}
		}
	}
}

// Step is a call in its session. From a turn record it may stand for several equal calls in a row.
type Step struct {
	// Step is what may be published. Its file and script are relative to the project, or else base names.
	records.Step
	// detail is nil unless a transcript tells of a shell call, or of a call that showed the learner something.
	detail *detail
	Op     toolcall.Op
	Agent  string // the subagent that made the call
	Symbol string // the function that an edit touched, if that is known
	Times  int

	// Input is equal for identical calls. It is 0 unless a transcript tells of the call.
	Input   uint32
	Again   bool // a record says that it was identical to the call before
	Outside bool // its file or script is no part of the project

	Time time.Time     // when the call was made, or when its turn ended
	Took time.Duration // until its result, or 0 if that is not known
	// Cost is its time, and its share of the request that read its result. It is known only from a transcript.
	Cost Cost
	// Source is the evidence: a place that `hubsync sessions show` opens. For a session without a transcript it is
	// the line of its turn record in git, or else the session's id alone.
	Source records.Position
}

// WentWrong reports whether a call failed by itself, rather than being stopped or finding nothing.
func (s *Step) WentWrong() bool { return toolcall.IsFailure(s.Failed) && !toolcall.IsLookup(s.Run) }

// Hook is one of the user's hooks, and how it ended. The runs that went well share one.
type Hook struct {
	Event   string // such as Stop
	Tool    string // the one that it runs for, if any
	Program string // "" if the client did not record it
	Failed  bool
	Quote   string // the last line of its error, which only Personal keeps
}

// HookRun is one run of a hook.
type HookRun struct {
	*Hook
	Time   time.Time
	Took   time.Duration
	Source records.Position
}

// Approval is what the user allowed in one turn, on being asked.
type Approval struct {
	records.Approval
	Time   time.Time
	Source records.Position
}

// Work is a session's share of one work item.
type Work struct {
	ID           string
	BeforeCommit int // calls before the session's first commit for it, or so far
	Committed    bool
	Source       records.Position
}

// Window is the time after Start, up to and including End.
type Window struct{ Start, End time.Time }

// Holds reports whether t lies in the window.
func (w Window) Holds(t time.Time) bool { return t.After(w.Start) && !t.After(w.End) }

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
