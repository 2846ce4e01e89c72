package learned

import (
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/memory"
	"hubsync/pipeline/internal/source"
)

const maxNotesPerTopic = 4

// notes returns the lines of the memory section: what a session can act on, a few of each topic.
func (h *harvest) notes(lessons []Lesson, patterns []pattern) []memory.Note {
	var failures, habits, inHub, elsewhere, others topic
	files := func(name string) *topic {
		if strings.HasPrefix(name, source.Elsewhere) {
			return &elsewhere
		}
		return &inHub
	}
	for _, lesson := range lessons {
		if !h.window.Holds(lesson.LastSeen) {
			continue
		}
		switch subject := memory.Name(lesson.Subject); lesson.Kind {
		case Failure:
			failures.add(
				lesson.Subject+lesson.Error,
				memory.NewNote("%s failed with %s in %d sessions. Rule that out before you call it.", subject,
					memory.Name(lesson.Error), lesson.Sessions),
			)
		case Habit:
			habits.add(lesson.Subject,
				memory.NewNote("%s was flagged %d times in a week. %s", subject, lesson.Sessions, advice(h.in, lesson.Subject)))
		case Rework:
			files(lesson.Subject).add(lesson.Subject,
				memory.NewNote("%s needed correcting in %d sessions. Read all of it before you edit it.", subject, lesson.Sessions))
		}
	}
	for _, p := range patterns {
		switch subject := memory.Name(p.Subject); {
		case p.Kind == recurringError && strings.HasPrefix(p.Subject, "."):
			failures.add(
				p.Subject+p.Error,
				memory.NewNote("Edits to %s files ran into %s %d times. Check for it after each edit.", subject,
					memory.Name(p.Error), p.Count),
			)
		case p.Kind == recurringError:
			failures.add(
				p.Subject+p.Error,
				memory.NewNote("%s ran into %s %d times. Rule that out before you call it.", subject, memory.Name(p.Error),
					p.Count),
			)
		case p.Kind == hotFile:
			files(
				p.Subject,
			).add(p.Subject, memory.NewNote("%s needed %d corrections. Read all of it before you edit it.", subject, p.Count))
		case p.Kind == weakSkill:
			others.add(p.Subject, memory.NewNote("The skill %s often needs a second go. Check its result.", subject))
		case p.Kind == releaseNote:
			others.add("", memory.NewNote("Recent changes to Claude Code are noted in %s.", memory.Name(hub.UserInsightsFile)))
		}
	}
	// A path outside the hub means something on one machine only.
	reworked := slices.Concat(inHub.notes, elsewhere.notes)
	return slices.Concat(failures.notes, habits.notes, reworked[:min(len(reworked), maxNotesPerTopic)], others.notes)
}

// topic is the first few notes on different subjects.
type topic struct {
	subjects []string
	notes    []memory.Note
}

func (t *topic) add(subject string, note memory.Note) {
	if note != (memory.Note{}) && len(t.notes) < maxNotesPerTopic && !slices.Contains(t.subjects, subject) {
		t.subjects, t.notes = append(t.subjects, subject), append(t.notes, note)
	}
}
