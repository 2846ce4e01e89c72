package friction

import (
	"fmt"
	"slices"

	"hubsync/internal/memory"
	"hubsync/internal/mistake"
	"hubsync/internal/toolcall"
)

// refusedShare makes a habit of refusals that meet one call in this many.
const refusedShare = 4

// habit is the refusals of one command.
type habit struct {
	*cause
	uses int // all its calls
}

// refusals finds the commands that the user keeps refusing. To refuse a plan or an edit is only to discuss it.
func (h *history) refusals(instructions *instructions) (found []taughtBy) {
	refused := failures{}
	for c := range h.recentCalls() {
		if c.Failed != toolcall.Rejected {
			continue
		}
		for _, typed := range c.refusable() {
			key := causeKey{project: c.session.Project, refused: typed}
			refused[key] = append(refused[key], c)
		}
	}
	habits := map[string]habit{}
	for key, c := range h.recurring(refused) {
		habit := habit{cause: c}
		for other := range h.recentCalls() {
			if other.types(key.refused) && slices.Contains(c.projects, other.session.Project) {
				habit.uses += int(other.Times)
			}
		}
		if habit.Count*refusedShare >= habit.uses {
			habits[key.refused] = habit
		}
	}
	for name, habit := range habits {
		lesson := memory.Lesson{
			Rule: ruleRefusal, Subject: name, Refused: name,
			Projects: habit.projects, Machines: habit.machines, Sessions: len(habit.Sessions), LastSeen: habit.Last,
		}
		if h.recordOf(lesson, h.window).isOver(lesson) || ridesAlong(name, habits) {
			continue
		}
		f := h.finding(habit.tally, name, fmt.Sprintf("You refused %s in %d of its %d calls, %s",
			mistake.Code(name), habit.Count, habit.uses, habit.InSessions()))
		f.Rule = ruleRefusal
		f.Fix = "Tell sessions in the project's instructions not to run " + mistake.Code(name) + " unless you ask."
		if line := instructions.causing(lesson); line != "" {
			f.Fix = line + " tells sessions to run " + mistake.Code(name) + ": say there when you want it run."
		}
		f.Item = proposal("Sessions keep asking to run "+name, lesson.Sessions, "Sessions run it only when asked.")
		found = append(found, taughtBy{lesson, f})
	}
	return found
}

// refusable returns the call's commands that do more than look.
func (c call) refusable() (typed []string) {
	for _, command := range c.Commands {
		name := command.Typed()
		if command.Purpose() > mistake.Look && mistake.IsPhrase(name) && !slices.Contains(typed, name) {
			typed = append(typed, name)
		}
	}
	return typed
}

// ridesAlong reports whether a command was only refused beside another that is refused more surely, or ends the line.
func ridesAlong(name string, habits map[string]habit) bool {
	own := habits[name]
	beside := own.calls[0].refusable()
	for i, otherName := range beside {
		other, isHabit := habits[otherName]
		lacksOther := func(c call) bool { return !c.types(otherName) }
		if !isHabit || otherName == name || slices.ContainsFunc(own.calls, lacksOther) {
			continue
		}
		lead := other.Count*own.uses - own.Count*other.uses
		if lead > 0 || lead == 0 && i > slices.Index(beside, name) {
			return true
		}
	}
	return false
}
