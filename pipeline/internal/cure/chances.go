package cure

import (
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/source"
)

// A lesson whose use leaves no trace is dropped after this long. If it is still needed, it will be learned again.
const untracedDays = 90

const day = 24 * time.Hour

// Track is how a lesson has fared in some time.
type Track struct {
	// Chances counts the sessions that could have run into the lesson's problem, and Hits those that did.
	Hits, Chances int
	lastHit       time.Time
	lastChance    time.Time
	// worked are the calls that did what the lesson warns of, and succeeded.
	worked []call
}

// Track follows a lesson through the sessions of its projects.
func (f *Finder) Track(l lesson.Lesson, window source.Window) (t Track) {
	for _, s := range f.sessions {
		if !slices.Contains(l.Projects, s.Project) || !s.Transcribed || !s.End.After(window.Start) {
			continue
		}
		hit, chance := false, false
		for i := range s.StepsIn(window) {
			c := s.call(i)
			switch {
			case c.hits(l):
				hit = true
				t.lastHit = source.Later(t.lastHit, c.Time)
			case c.worked() && c.repeats(l):
				t.worked = append(t.worked, c)
			case len(l.Uses) > 0 && !slices.ContainsFunc(l.Uses, c.uses):
				continue
			}
			if !l.Local || slices.Contains(l.Machines, s.Machine) {
				chance = true
				t.lastChance = source.Later(t.lastChance, c.Time)
			}
		}
		if hit {
			t.Hits++
		}
		if hit || chance {
			t.Chances++
		}
	}
	return t
}

// hits reports whether the call ran into what the lesson is about.
func (c call) hits(l lesson.Lesson) bool {
	if l.Refused != "" {
		return c.Failed == toolcall.Rejected && c.HasCommand(l.Refused)
	}
	return slices.Contains(l.Mistakes, c.Mistake) || c.prepared && c.cure == l.Remedy
}

func (c call) uses(name string) bool {
	return c.File == name || c.Tool == name || slices.ContainsFunc(c.Commands(), func(command toolcall.Command) bool {
		return command.File == name || command.StartsWith(name)
	})
}

// repeats reports whether the call does the very thing that the lesson warns of.
// Where the remedy is to prepare, a call that works may owe it to the lesson, and proves nothing.
func (c call) repeats(l lesson.Lesson) bool {
	switch {
	case l.Refused != "":
		return c.HasCommand(l.Refused)
	case len(l.Mistakes) == 0 || slices.Contains([]toolcall.Way{toolcall.First, toolcall.Setting}, l.Remedy.Way):
		return false
	}
	m := l.Mistakes[0]
	switch m.Kind {
	case toolcall.NoSkill:
		return c.Skill == m.Name
	case toolcall.NoFile:
		printsIt := func(command toolcall.Command) bool { return command.File == m.Name }
		return c.File == m.Name || slices.ContainsFunc(c.Commands(), printsIt)
	}
	return l.Remedy.Way != toolcall.Inside && slices.ContainsFunc(c.Commands(), m.IsRepeatedBy)
}

// isOver reports whether what failed has since worked in enough sessions, on a machine where it failed.
func (t Track) isOver(l lesson.Lesson) bool {
	since := pie.Filter(t.worked, func(c call) bool {
		return c.Time.After(source.Later(l.LastSeen, t.lastHit)) && slices.Contains(l.Machines, c.session.Machine)
	})
	return sessionsOf(since) >= minCures
}

// isLocal reports whether a lesson is about its machines' set-up, and not known to hold on any other.
func (t Track) isLocal(l lesson.Lesson) bool {
	if len(l.Mistakes) == 0 {
		return false
	}
	// Skills and agents may be the project's as well as the machine's, and it is harmless to do without one.
	kind := l.Mistakes[0].Kind
	return kind.OfMachine() && kind != toolcall.NoSkill && kind != toolcall.NoAgent && !l.Remedy.IsValid() ||
		slices.ContainsFunc(t.worked, func(c call) bool { return !slices.Contains(l.Machines, c.session.Machine) })
}

// Renew returns the lesson with a later expiry if sessions still had the chance to need it, even if they all heeded
// it. It reports whether the lesson still applies at the end of the window.
func (f *Finder) Renew(l lesson.Lesson) (_ lesson.Lesson, applies bool) {
	t := f.Track(l, f.window)
	l.LastSeen = source.Later(l.LastSeen, t.lastHit).UTC().Truncate(time.Second)
	l.Local = l.Local || t.isLocal(l)
	// Whole days keep the stored lesson from changing with every session.
	expires := source.Later(l.LastSeen, t.lastChance).UTC().Truncate(day).Add((WindowDays + 1) * day)
	if limit := l.LastSeen.Add(untracedDays * day); len(l.Uses) == 0 && expires.After(limit) {
		expires = limit
	}
	l.Expires = source.Later(l.Expires, expires)
	return l, l.Expires.After(f.window.End) && !t.isOver(l)
}
