package cure

import (
	"iter"
	"slices"

	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/source"
)

// maxLater is how many calls after a failure are searched for the one that worked.
const maxLater = 12

// session is a session with the diagnosis of each call that failed.
type session struct {
	*source.Session
	diagnoses map[int]diagnosis // by place in Steps
}

// diagnosis is what a call got wrong, and what the later calls show about it.
type diagnosis struct {
	Mistake toolcall.Mistake
	// cure is what made the call work after all.
	cure toolcall.Remedy
	// prepared marks a check that failed, and passed once the cure had run.
	prepared bool
}

// call is a step together with its session and its diagnosis.
type call struct {
	*source.Step
	diagnosis
	session *source.Session
}

func (s *session) call(i int) call {
	c := call{Step: &s.Steps[i], session: s.Session}
	if known, found := s.diagnoses[i]; found {
		c.diagnosis = known
	} else if c.Call != nil {
		c.Mistake = c.Call.Mistake
	}
	return c
}

// recentCalls yields the calls in the window.
func (f *Finder) recentCalls() iter.Seq[call] {
	return func(yield func(call) bool) {
		for _, s := range f.sessions {
			for i := range s.StepsIn(f.window) {
				if !yield(s.call(i)) {
					return
				}
			}
		}
	}
}

// withCures finds what cured each failed call of a session.
func withCures(recorded *source.Session) *session {
	s := &session{Session: recorded, diagnoses: map[int]diagnosis{}}
	for i := range s.Steps {
		if c := s.call(i); c.Call != nil && (c.erred() || c.WentWrong()) {
			found := c.diagnose(s.callsAfter(i))
			if c.Call.Doubtful && !found.cure.Settles() {
				found.Mistake = toolcall.Mistake{}
			}
			s.diagnoses[i] = found
		}
	}
	return s
}

// callsAfter returns the next few calls of the agent that made one. Subagents run side by side, so order counts
// only among the calls of one.
func (s *session) callsAfter(i int) []call {
	later := make([]call, 0, maxLater)
	for j := i + 1; j < len(s.Steps) && len(later) < maxLater; j++ {
		if s.Steps[j].Agent == s.Steps[i].Agent {
			later = append(later, s.call(j))
		}
	}
	return later
}

func (c call) erred() bool { return c.Mistake != toolcall.Mistake{} }

func (c call) worked() bool { return c.Failed == "" && !c.erred() }

func (c call) isEdit() bool { return c.Step.Op == toolcall.Edit && c.Failed == "" }

func (c call) diagnose(later []call) diagnosis {
	if remedy := c.preparation(later); remedy.IsValid() {
		return diagnosis{Mistake: c.Mistake, cure: remedy, prepared: true}
	}
	if !c.erred() {
		return diagnosis{}
	}
	attempts := make([]toolcall.Attempt, len(later))
	for i, next := range later {
		attempts[i] = toolcall.Attempt{Worked: next.worked(), Edit: next.isEdit(), File: next.File, Skill: next.Skill}
		if next.Call != nil {
			attempts[i].Seen = *next.Call
		}
	}
	return diagnosis{Mistake: c.Mistake, cure: toolcall.Cure(*c.Call, attempts)}
}

// checks returns the call's tests, lints and builds.
func (c call) checks() (typed []string) {
	for _, command := range c.Commands() {
		if command.Purpose() >= toolcall.Build && toolcall.IsPhrase(command.Typed()) {
			typed = append(typed, command.Typed())
		}
	}
	return typed
}

// preparation returns what ran between a failed check and its passing in the same place, if nothing was edited.
func (c call) preparation(later []call) toolcall.Remedy {
	checks := c.checks()
	if len(checks) == 0 {
		return toolcall.Remedy{}
	}
	last := checks[len(checks)-1]
	isLast := func(command toolcall.Command) bool { return command.Typed() == last }
	dir := c.Commands()[slices.IndexFunc(c.Commands(), isLast)].Dir
	var between []toolcall.Command
	for _, next := range later {
		if next.isEdit() {
			break
		}
		for _, command := range next.Commands() {
			if next.worked() && command.Dir == dir && isLast(command) {
				return toolcall.Preparation(between, c.Commands())
			}
			if next.worked() || command.Purpose() == toolcall.Prepare && !next.erred() && len(next.checks()) > 0 {
				between = append(between, command)
			}
		}
	}
	return toolcall.Remedy{}
}
