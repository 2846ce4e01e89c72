package friction

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// record is how a lesson has fared in some time.
type record struct {
	phase.Rate // of sessions
	lastHit    time.Time
	lastChance time.Time
	// worked are the calls that did what the lesson warns of, and got away with it.
	worked []call
}

// recordOf follows a lesson through the sessions of its projects.
func (h *history) recordOf(l memory.Lesson, window phase.Window) (r record) {
	for _, s := range h.all {
		if !slices.Contains(l.Projects, s.Project) || !s.transcribed || !s.End.After(window.Start) {
			continue
		}
		hit, chance := false, false
		for c := range s.callsIn(window) {
			switch {
			case c.hits(l):
				hit = true
				r.lastHit = source.Later(r.lastHit, c.Time())
			case c.worked() && c.repeats(l):
				r.worked = append(r.worked, c)
			case len(l.Uses) > 0 && !slices.ContainsFunc(l.Uses, c.uses):
				continue
			}
			if !l.Local || slices.Contains(l.Machines, s.Machine) {
				chance = true
				r.lastChance = source.Later(r.lastChance, c.Time())
			}
		}
		r.Add(chance, hit)
	}
	return r
}

// hits reports whether the call ran into what the lesson is about.
func (c call) hits(l memory.Lesson) bool {
	if l.Refused != "" {
		return c.Failed == toolcall.Rejected && c.types(l.Refused)
	}
	return slices.Contains(l.Mistakes, c.Mistake) || c.prepared && c.cure == l.Remedy
}

// types reports whether one of the call's commands is typed this way, arguments aside.
func (c call) types(typed string) bool {
	return slices.ContainsFunc(c.Commands, func(command mistake.Command) bool {
		return strings.Contains(typed, command.Program) && command.Typed() == typed
	})
}

func (c call) uses(name string) bool {
	return c.File == name || c.Tool == name || slices.ContainsFunc(c.Commands, func(command mistake.Command) bool {
		return command.File == name || command.StartsWith(name)
	})
}

// repeats reports whether the call does the very thing that the lesson warns of.
// Where the remedy is to prepare, a call that works may owe it to the lesson, and proves nothing.
func (c call) repeats(l memory.Lesson) bool {
	switch {
	case l.Refused != "":
		return c.types(l.Refused)
	case len(l.Mistakes) == 0 || slices.Contains([]mistake.Way{mistake.First, mistake.Setting}, l.Remedy.Way):
		return false
	}
	m := l.Mistakes[0]
	switch m.Kind {
	case mistake.NoSkill:
		return c.Skill == m.Name
	case mistake.NoFile:
		return c.File == m.Name || slices.ContainsFunc(c.Commands, func(o mistake.Command) bool { return o.File == m.Name })
	}
	return l.Remedy.Way != mistake.Inside && slices.ContainsFunc(c.Commands, m.IsRepeatedBy)
}

// isOver reports whether what failed has come to work, where it failed.
func (r record) isOver(l memory.Lesson) bool {
	since := pie.Filter(r.worked, func(c call) bool {
		return c.Time().After(source.Later(l.LastSeen, r.lastHit)) && slices.Contains(l.Machines, c.session.Machine)
	})
	return sessionsOf(since) >= minCures
}

// isLocal reports whether a lesson is about its machines' set-up, and not known to hold on any other.
func (r record) isLocal(l memory.Lesson) bool {
	if len(l.Mistakes) == 0 {
		return false
	}
	// Skills and agents may be the project's as well as the machine's, and it is harmless to do without one.
	kind := l.Mistakes[0].Kind
	return kind.OfMachine() && kind != mistake.NoSkill && kind != mistake.NoAgent && !l.Remedy.IsValid() ||
		slices.ContainsFunc(r.worked, func(c call) bool { return !slices.Contains(l.Machines, c.session.Machine) })
}

// measureLesson counts the sessions that ran into a finding, out of those that had the chance.
func measureLesson(in *phase.Input, f phase.Finding, window phase.Window) phase.Rate {
	ctx := context.Background()
	learned := learnedOf(ctx, in)
	for _, l := range slices.Concat(learned.lessons(), learned.kept) {
		if l.Subject == f.Subject && slices.Contains(l.Projects, f.Project) {
			return historyOf(ctx, in).recordOf(l, window).Rate
		}
	}
	return phase.Rate{}
}
