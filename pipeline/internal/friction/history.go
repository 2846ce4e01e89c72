package friction

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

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
	readings    []*reading // one for each step
	transcribed bool       // its commands and errors are known
}

// call is put together when it is needed, since an archive has millions.
type call struct {
	*source.Step
	*reading
	session *session
}

func (s *session) call(i int) call { return call{&s.Steps[i], s.readings[i], s} }

// callsIn yields the session's calls in a window, in order.
func (s *session) callsIn(window phase.Window) iter.Seq[call] {
	return func(yield func(call) bool) {
		for i := range s.Steps {
			if window.Holds(s.Steps[i].Time()) && !yield(s.call(i)) {
				return
			}
		}
	}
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
	h.recent = pie.Filter(all, func(s *session) bool { return s.End.After(h.window.Start) })
	h.projects = slices.Sorted(maps.Keys(pie.GroupBy(h.recent, func(s *session) string { return s.Project })))
	return h
})

// recentCalls yields the calls in the window.
func (h *history) recentCalls() iter.Seq[call] {
	return func(yield func(call) bool) {
		for _, s := range h.recent {
			for c := range s.callsIn(h.window) {
				if !yield(c) {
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
	s := &session{Session: recorded, readings: make([]*reading, len(recorded.Steps))}
	s.transcribed = len(s.Asides) > 0
	for i := range s.Steps {
		step := &s.Steps[i]
		s.transcribed = s.transcribed || step.Detail != "" || step.Took() > 0
		s.readings[i] = known.of(step, recorded)
	}
	for i := range s.Steps {
		c := s.call(i)
		if c.erred() || c.WentWrong() {
			c.reading = c.withCure(s.callsAfter(i))
		}
		if c.Doubtful && !c.cure.Settles() {
			c.reading = &reading{mistake.Seen{Commands: c.Commands}, c.cure, c.prepared}
		}
		s.readings[i] = c.reading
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

func (c call) erred() bool { return c.Mistake != mistake.Mistake{} }

func (c call) worked() bool { return c.Failed == "" && !c.erred() }

func (c call) isEdit() bool { return c.Step.Op == toolcall.Edit && c.Failed == "" }

func (c call) withCure(later []call) *reading {
	if remedy := c.preparation(later); remedy.IsValid() {
		return &reading{Seen: c.Seen, cure: remedy, prepared: true}
	}
	if !c.erred() {
		return c.reading
	}
	attempts := make([]mistake.Attempt, len(later))
	for i, next := range later {
		attempts[i] = mistake.Attempt{
			Seen: next.Seen, Worked: next.worked(), Edit: next.isEdit(), File: next.File, Skill: next.Skill,
		}
	}
	return &reading{Seen: c.Seen, cure: mistake.Cure(c.Seen, attempts)}
}

// checks returns the call's tests, lints and builds.
func (c call) checks() (typed []string) {
	for _, command := range c.Commands {
		if command.Purpose() >= mistake.Build && mistake.IsPhrase(command.Typed()) {
			typed = append(typed, command.Typed())
		}
	}
	return typed
}

// preparation returns what ran between a failed check and its passing in the same place, if nothing was edited.
func (c call) preparation(later []call) mistake.Remedy {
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
