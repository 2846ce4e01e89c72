package cure

import (
	"slices"

	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

// IsOftenRefused reports whether refusals meet at least a quarter of a command's calls.
func IsOftenRefused(refusals, calls int) bool { return 4*refusals >= calls }

// habit is the refusals of one command.
type habit struct {
	*cause
	uses int // all its calls
}

// Refusals returns the lessons of the commands that the user keeps refusing, in no order. A refused plan or edit
// does not count, since that is how the user discusses it.
func (f *Finder) Refusals() (found []Found) {
	refused := callsByCause{}
	for c := range f.recentCalls() {
		if c.Failed != toolcall.Rejected {
			continue
		}
		for _, typed := range c.refusable() {
			key := causeKey{project: c.session.Project, refused: typed}
			refused[key] = append(refused[key], c)
		}
	}
	habits := map[string]habit{}
	for key, c := range f.recurring(refused) {
		habit := habit{cause: c}
		for other := range f.recentCalls() {
			if other.HasCommand(key.refused) && slices.Contains(c.projects, other.session.Project) {
				habit.uses += other.Times
			}
		}
		if IsOftenRefused(len(habit.calls), habit.uses) {
			habits[key.refused] = habit
		}
	}
	for name, habit := range habits {
		l := lesson.Lesson{
			Rule: RuleRefusal, Subject: name, Refused: name,
			Projects: habit.projects, Machines: habit.machines, Sessions: habit.sessions, LastSeen: habit.lastSeen(),
		}
		if !f.Track(l, f.window).isOver(l) && !isRefusedForAnother(name, habits) {
			found = append(found, Found{Lesson: l, Failures: habit.failures(), Chances: habit.uses})
		}
	}
	return found
}

// refusable returns the call's commands that do more than look.
func (c call) refusable() (typed []string) {
	for _, command := range c.Commands() {
		name := command.Typed()
		if command.Purpose() > toolcall.Look && toolcall.IsPhrase(name) && !slices.Contains(typed, name) {
			typed = append(typed, name)
		}
	}
	return typed
}

// isRefusedForAnother reports whether a command was only ever refused in one line with another that is more likely
// the reason: one that is refused in a larger share of its calls, or in an equal share and later in the line.
func isRefusedForAnother(name string, habits map[string]habit) bool {
	own := habits[name]
	beside := own.calls[0].refusable()
	for i, otherName := range beside {
		other, isHabit := habits[otherName]
		lacksOther := func(c call) bool { return !c.HasCommand(otherName) }
		if !isHabit || otherName == name || slices.ContainsFunc(own.calls, lacksOther) {
			continue
		}
		lead := len(other.calls)*own.uses - len(own.calls)*other.uses
		if lead > 0 || lead == 0 && i > slices.Index(beside, name) {
			return true
		}
	}
	return false
}
