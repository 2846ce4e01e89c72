package friction

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"hubsync/internal/cores"
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// maxLater is how many calls after a failure are searched for the one that worked.
const maxLater = 12

// history is the sessions of a run, with their calls read for mistakes.
type history struct {
	all      []*session // oldest first
	recent   []*session // those in the window
	window   phase.Window
	projects []string // of the recent sessions, sorted
}

type session struct {
	*source.Session
	calls       []call // in order
	transcribed bool   // its commands and errors are known
}

// call holds only pointers, since an archive has millions.
type call struct {
	*source.Step
	*reading
	session *session
}

// reading is what a call shows. Calls that went well share theirs.
type reading struct {
	mistake.Seen
	// cure is what made the call work after all.
	cure mistake.Remedy
	// prepared marks a check that failed, and passed once the cure had run.
	prepared bool
}

// details holds each distinct detail once, unpacked.
type details map[detailIn]*reading

type detailIn struct{ root, packed string }

func (known details) of(step *source.Step, s *source.Session) *reading {
	key := detailIn{s.Root, step.Detail}
	seen := known[key]
	if seen == nil {
		seen = &reading{Seen: mistake.Unpack(step.Detail).Within(s.Relative)}
		if !seen.Mistake.IsValid() {
			seen.Mistake = mistake.Mistake{}
		}
		known[key] = seen
	}
	return seen
}

var historyOf = phase.Shared(func(ctx context.Context, in *phase.Input) *history {
	h := &history{window: in.Days(windowDays)}
	if in.AllHistory {
		h.window.Start = time.Time{}
	}
	if in.Activity == nil {
		return h
	}
	all, err := cores.MapWith(ctx, in.Activity.Sessions, readSession)
	if err != nil {
		return h // The runner notices the interruption.
	}
	h.all = all
	h.recent = phase.Where(all, func(s *session) bool { return s.End.After(h.window.Start) })
	h.projects = slices.Sorted(maps.Keys(phase.GroupBy(h.recent, func(s *session) string { return s.Project })))
	return h
})

// recentCalls yields the calls in the window.
func (h *history) recentCalls() iter.Seq[*call] {
	return func(yield func(*call) bool) {
		for _, s := range h.recent {
			for i := range s.calls {
				c := &s.calls[i]
				if h.window.Holds(c.Time()) && !yield(c) {
					return
				}
			}
		}
	}
}

// readSession finds the mistake of each call, and what cured it.
func readSession(known *details, recorded *source.Session) *session {
	if *known == nil {
		*known = details{}
	}
	s := &session{Session: recorded, calls: make([]call, len(recorded.Steps)), transcribed: len(recorded.Asides) > 0}
	for i := range recorded.Steps {
		step := &recorded.Steps[i]
		s.transcribed = s.transcribed || step.Detail != "" || step.Took() > 0
		s.calls[i] = call{step, known.of(step, recorded), s}
	}
	for i := range s.calls {
		c := &s.calls[i]
		if c.erred() || c.WentWrong() {
			c.findCure(s.callsAfter(i))
		}
		if c.Doubtful && !c.cure.Settles() {
			c.reading = &reading{mistake.Seen{Commands: c.Commands}, c.cure, c.prepared}
		}
	}
	return s
}

// callsAfter returns the next few calls of the agent that made one. Subagents run side by side, so order counts
// only among the calls of one.
func (s *session) callsAfter(i int) []call {
	later := make([]call, 0, maxLater)
	for j := i + 1; j < len(s.calls) && len(later) < maxLater; j++ {
		if s.calls[j].Agent == s.calls[i].Agent {
			later = append(later, s.calls[j])
		}
	}
	return later
}

func (c *call) erred() bool { return c.Mistake != mistake.Mistake{} }

func (c *call) worked() bool { return c.Failed == "" && !c.erred() }

func (c *call) isEdit() bool { return c.Op == toolcall.Edit && c.Failed == "" }

func (c *call) findCure(later []call) {
	if remedy := c.preparation(later); remedy.IsValid() {
		c.reading = &reading{Seen: c.Seen, cure: remedy, prepared: true}
		return
	}
	if !c.erred() {
		return
	}
	attempts := make([]mistake.Attempt, len(later))
	for i, next := range later {
		attempts[i] = mistake.Attempt{
			Seen: next.Seen, Worked: next.worked(), Edit: next.isEdit(), File: next.File, Skill: next.Skill,
		}
	}
	c.reading = &reading{Seen: c.Seen, cure: mistake.Cure(c.Seen, attempts)}
}

// checks returns the call's tests, lints and builds.
func (c *call) checks() (typed []string) {
	for _, command := range c.Commands {
		if command.Purpose() >= mistake.Build && mistake.IsPhrase(command.Typed()) {
			typed = append(typed, command.Typed())
		}
	}
	return typed
}

// preparation returns what ran between a failed check and its passing in the same place, if nothing was edited.
func (c *call) preparation(later []call) mistake.Remedy {
	checks := c.checks()
	if len(checks) == 0 {
		return mistake.Remedy{}
	}
	last := checks[len(checks)-1]
	isLast := func(command mistake.Command) bool { return command.Typed() == last }
	dir := c.Commands[slices.IndexFunc(c.Commands, isLast)].Dir
	var between []mistake.Command
	for _, next := range later {
		if next.isEdit() {
			break
		}
		for _, command := range next.Commands {
			if next.worked() && command.Dir == dir && isLast(command) {
				return mistake.Preparation(between, c.Commands)
			}
			if next.worked() || command.Purpose() == mistake.Prepare && !next.erred() && len(next.checks()) > 0 {
				between = append(between, command)
			}
		}
	}
	return mistake.Remedy{}
}
