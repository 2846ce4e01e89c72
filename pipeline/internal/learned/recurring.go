package learned

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/source"
)

// Advice returns what a session can do about a Habit, or "" for a rule that is not one.
func Advice(rule string) string {
	switch rule {
	case "context-pollution":
		return "Suggest /clear between unrelated work items."
	case "plan-mode-skipped":
		return "Plan first when a work item touches several files."
	case "agent-loop":
		return "When the same call keeps failing, stop and break the task down."
	case "scope-too-large":
		return "Commit early, and split a work item that is too large for that."
	}
	return ""
}

// tally counts the sessions in which each thing happened. Repeats within one session teach nothing more.
type tally struct {
	lessons  map[lessonKey]*Lesson
	counted  map[sighting]bool
	sessions map[string]bool
}

type sighting struct {
	lessonKey
	session string
}

func (t *tally) add(key lessonKey, session string, at time.Time, source records.Position) {
	at = at.UTC().Truncate(time.Second)
	lesson := t.lessons[key]
	if lesson == nil {
		lesson = &Lesson{Kind: key.kind, Subject: key.subject, Error: key.error, FirstSeen: at}
		t.lessons[key] = lesson
	}
	if at.Before(lesson.FirstSeen) {
		lesson.FirstSeen = at
	}
	if at.After(lesson.LastSeen) {
		lesson.LastSeen = at
	}
	if !t.counted[sighting{key, session}] {
		t.counted[sighting{key, session}] = true
		lesson.Sessions++
		lesson.Evidence = append(lesson.Evidence[max(0, len(lesson.Evidence)+1-maxEvidence):],
			phase.Evidence{Position: source, Text: session})
	}
}

// recurring returns the lessons of the recent sessions, and how many of those there were.
func recurring(in *phase.Input) (lessons []Lesson, sessions int) {
	t := tally{map[lessonKey]*Lesson{}, map[sighting]bool{}, map[string]bool{}}
	t.addSessions(in)
	for _, correction := range rework.Rework(in, in.Days(RecentDays)) {
		// Old records name no session. Two days' work is at least two sittings.
		session := "sessions of " + correction.Time.UTC().Format(time.DateOnly)
		if correction.SessionID != "" {
			session = "session " + correction.SessionID
		}
		t.sessions[session] = true
		if correction.File != "" {
			t.add(lessonKey{kind: Rework, subject: correction.File}, session, correction.Time.Time, correction.Source)
		}
	}
	for _, lesson := range t.lessons {
		if lesson.Sessions >= in.Config.LessonSessions {
			lesson.Summary = summarise(lesson)
			lessons = append(lessons, *lesson)
		}
	}
	lessons = append(lessons, fromFindings(in)...)
	for i := range lessons {
		lessons[i].redact(in)
	}
	return lessons, len(t.sessions)
}

// fromFindings returns what phases 1 and 2 found again and again.
func fromFindings(in *phase.Input) []Lesson {
	var lessons []Lesson
	today := in.Now.UTC().Truncate(phase.Day)
	for _, rule := range in.Earlier.Phase(1).Rules {
		flags := in.Earlier.Findings(rule.Name)
		// With all history the flags are those of any time, and no habit of today.
		if in.AllHistory || Advice(rule.Name) == "" || len(flags) < max(1, in.Config.LessonSessions) {
			continue
		}
		habit := Lesson{Kind: Habit, Subject: rule.Name, Sessions: len(flags), FirstSeen: today, LastSeen: today}
		habit.Summary = fmt.Sprintf("was flagged %s in a week", text.Count(len(flags), "time"))
		for _, flag := range flags[:min(len(flags), maxEvidence)] {
			habit.Evidence = append(habit.Evidence, flag.Evidence[:min(len(flag.Evidence), 1)]...)
		}
		lessons = append(lessons, habit)
	}
	for _, blocker := range in.Earlier.Findings(commits.RuleBlocker) {
		lessons = append(lessons, Lesson{
			Kind: Blocker, Subject: blocker.Subject, Summary: blocker.Summary, Sessions: blocker.Count,
			FirstSeen: today, LastSeen: today, Evidence: slices.Clone(blocker.Evidence),
		})
	}
	return lessons
}

func (t *tally) addSessions(in *phase.Input) {
	if in.Activity == nil {
		return
	}
	window := in.Days(RecentDays)
	for _, session := range in.Activity.Since(window.Start) {
		if !session.Detailed {
			continue
		}
		name := "session " + session.ID
		t.sessions[name] = true
		for _, step := range session.Steps {
			if teaches(step.Action) && window.Holds(step.Time()) {
				t.add(lessonKey{Failure, cmp.Or(source.Shown(step.Run), step.Tool), step.Failed}, name, step.Time(),
					step.Source())
			}
		}
	}
}

// teaches tells a failure worth remembering from ordinary work: a red test, a
// search without a match, or the user changing their mind.
func teaches(call *source.Action) bool {
	if !call.WentWrong() {
		return false
	}
	// These classes say only that something failed, which is news only of the hub's own scripts.
	if slices.Contains([]string{"assertion", "exit-status", toolcall.OtherError}, call.Failed) {
		return call.Kind == "" && toolcall.IsScript(call.Run)
	}
	return true
}

func summarise(lesson *Lesson) string {
	sessions := text.Count(lesson.Sessions, "session")
	if lesson.Kind == Failure {
		return fmt.Sprintf("failed with %s in %s", lesson.Error, sessions)
	}
	return "needed correcting in " + sessions
}

func (l *Lesson) redact(in *phase.Input) {
	clean := func(s string) string { return text.Cut(text.Line(in.Redact.Text(s)), 200) }
	l.Subject, l.Error, l.Summary = clean(l.Subject), clean(l.Error), clean(l.Summary)
	for i := range l.Evidence {
		l.Evidence[i].File, l.Evidence[i].Text = in.Redact.Text(l.Evidence[i].File), clean(l.Evidence[i].Text)
	}
}
