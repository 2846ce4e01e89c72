package learned

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

var lessonRules = []phase.Rule{
	{Name: "recurring-lesson", Phase: phase.Knowledge, Input: lessonSources, Check: topLessons, Store: keepLessons},
}

const (
	lessonsFile    = hub.PipelineDir + "/lessons.json"
	lessonsVersion = 1

	// recentDays is the window in which something has to recur.
	recentDays = 30

	keptDays   = 90
	maxLessons = 100
)

// Kind is what a lesson is about.
type Kind string

// The kinds, the most telling first.
const (
	Failure Kind = "failure" // a tool or program that fails the same way
	Habit   Kind = "habit"   // a session-quality rule that keeps firing
	Rework  Kind = "rework"  // a file that keeps being corrected
	Blocker Kind = "blocker" // trouble that commits keep returning to
)

// recurringLesson is something that happened in several sessions. It has no remedy, so it is a figure for the report,
// and no session is told it: those lessons are memory.Lesson.
type recurringLesson struct {
	Kind      Kind             `json:"kind"`
	Subject   string           `json:"subject"`
	Error     string           `json:"error,omitempty"` // the class of a Failure
	Summary   string           `json:"summary"`
	Sessions  int              `json:"sessions"`
	FirstSeen time.Time        `json:"first_seen"`
	LastSeen  time.Time        `json:"last_seen"`
	Evidence  []phase.Evidence `json:"evidence"`
}

type lessonKey struct {
	kind           Kind
	subject, error string
}

func (l recurringLesson) key() lessonKey { return lessonKey{l.Kind, l.Subject, l.Error} }

type store struct {
	Version int               `json:"version"`
	Lessons []recurringLesson `json:"lessons"`
}

func lessonSources(ctx context.Context, in *phase.Input) phase.Signal {
	found := recurring(ctx, in)
	return phase.Counted(max(found.sessions, len(found.lessons)), "session", "no sessions or corrections in 30 days")
}

func topLessons(ctx context.Context, in *phase.Input) phase.Verdict {
	current := recurring(ctx, in).lessons
	verdict := phase.Verdict{Note: text.Count(len(current), "recurring lesson")}
	for _, lesson := range current[:min(len(current), 3)] {
		verdict.Findings = append(verdict.Findings, phase.Finding{
			Subject: lesson.Subject, Summary: lesson.Summary, Count: lesson.Sessions, Evidence: lesson.Evidence, Info: true,
		})
	}
	return verdict
}

// keepLessons adds what recurs now to the stored lessons, and drops those that have long stopped.
func keepLessons(ctx context.Context, in *phase.Input) (note string, _ error) {
	var earlier store
	if err := in.Recall(lessonsFile, lessonsVersion, &earlier); err != nil {
		in.Warn(hint.NoticeOf(err))
		return "", nil
	}
	kept, current := earlier.Lessons, recurring(ctx, in).lessons
	if len(kept) == 0 && len(current) == 0 {
		return "", nil
	}
	// An earlier release kept whole paths, and the subjects of commits that may never have been pushed.
	kept = slices.DeleteFunc(kept, func(old recurringLesson) bool { return old.Kind == Blocker })
	for i := range kept {
		kept[i].redact(in)
	}
	return "", in.Remember(lessonsFile, store{lessonsVersion, merge(kept, current, in.Days(keptDays).Start)})
}

// merge puts the current lessons before the rest, so that the limit drops the past first.
func merge(kept, current []recurringLesson, horizon time.Time) []recurringLesson {
	index := map[lessonKey]int{}
	merged := append([]recurringLesson{}, current...)
	for i, lesson := range merged {
		index[lesson.key()] = i
	}
	for _, old := range kept {
		if i, recurs := index[old.key()]; !recurs && old.LastSeen.After(horizon) {
			merged = append(merged, old)
		} else if recurs && old.FirstSeen.Before(merged[i].FirstSeen) {
			merged[i].FirstSeen = old.FirstSeen
		}
	}
	return merged[:min(len(merged), maxLessons)]
}

func byRecurrence(a, b recurringLesson) int {
	order := []Kind{Failure, Habit, Rework, Blocker}
	return cmp.Or(b.Sessions-a.Sessions, slices.Index(order, a.Kind)-slices.Index(order, b.Kind),
		strings.Compare(a.Subject, b.Subject), strings.Compare(a.Error, b.Error))
}
