package learned

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/source"
)

// recurrences are the lessons of the recent sessions, and how many of those there were.
type recurrences struct {
	lessons  []recurringLesson
	sessions int
}

var recurring = phase.Shared(func(_ context.Context, in *phase.Input) recurrences {
	window := in.Days(recentDays)
	tally, sessions := phase.Tally[lessonKey]{}, map[string]bool{}
	for _, session := range in.SessionsIn(window, "") {
		sessions[session.ID] = true
		for _, step := range session.Steps {
			if teaches(step.Action) {
				tally.Add(lessonKey{Failure, cmp.Or(step.Run, step.Tool), step.Failed}, phase.Saw(session, step))
			}
		}
	}
	for _, correction := range rework.Corrections(in, window) {
		sighting := rework.Sighting(correction)
		sessions[sighting.Session] = true
		if correction.File != "" {
			tally.Add(lessonKey{kind: Rework, subject: correction.File}, sighting)
		}
	}
	lessons := fromFindings(in)
	for key, seen := range tally.InAtLeast(in.Config.LessonSessions) {
		lesson := recurringLesson{
			Kind: key.kind, Subject: key.subject, Error: key.error, Sessions: len(seen.Sessions), Evidence: seen.Evidence,
			FirstSeen: seen.First.UTC().Truncate(time.Second), LastSeen: seen.Last.UTC().Truncate(time.Second),
		}
		lesson.Summary = "needed correcting " + seen.InSessions()
		if key.kind == Failure {
			lesson.Summary = "failed with " + key.error + " " + seen.InSessions()
		}
		lessons = append(lessons, lesson)
	}
	for i := range lessons {
		lessons[i].redact(in)
	}
	slices.SortFunc(lessons, byRecurrence)
	return recurrences{lessons, len(sessions)}
})

func isHabit(rule string) bool {
	return text.Among(rule, "context-pollution plan-mode-skipped agent-loop scope-too-large")
}

// fromFindings returns what phases 1 and 2 found again and again.
func fromFindings(in *phase.Input) []recurringLesson {
	var lessons []recurringLesson
	today := in.Now.UTC().Truncate(phase.Day)
	for _, rule := range in.Earlier.Phase(phase.Insights).Rules {
		flags := in.Earlier.Findings(rule.Name)
		// With all history the flags are those of any time, and no habit of today.
		if in.AllHistory || !isHabit(rule.Name) || len(flags) < max(1, in.Config.LessonSessions) {
			continue
		}
		habit := recurringLesson{Kind: Habit, Subject: rule.Name, Sessions: len(flags), FirstSeen: today, LastSeen: today}
		habit.Summary = fmt.Sprintf("was flagged %s in a week", text.Count(len(flags), "time"))
		for _, flag := range flags[:min(len(flags), phase.MaxEvidence)] {
			habit.Evidence = append(habit.Evidence, flag.Evidence[:min(len(flag.Evidence), 1)]...)
		}
		lessons = append(lessons, habit)
	}
	for _, blocker := range in.Earlier.Findings(commits.RuleBlocker) {
		lessons = append(lessons, recurringLesson{
			Kind: Blocker, Subject: blocker.Subject, Summary: blocker.Summary, Sessions: blocker.Count,
			FirstSeen: today, LastSeen: today, Evidence: slices.Clone(blocker.Evidence),
		})
	}
	return lessons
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

func (l *recurringLesson) redact(in *phase.Input) {
	clean := func(s string) string { return text.Cut(text.Line(in.Clean(s)), 200) }
	l.Subject, l.Error, l.Summary = clean(l.Subject), clean(l.Error), clean(l.Summary)
	for i := range l.Evidence {
		l.Evidence[i].File, l.Evidence[i].Text = in.Clean(l.Evidence[i].File), clean(l.Evidence[i].Text)
	}
}
