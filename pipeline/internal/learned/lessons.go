package learned

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/source"
)

var lessonRules = []phase.Rule{
	{Name: "recurring-lesson", Phase: phase.Knowledge, Input: lessonSources, Check: topLessons, Store: keepLessons},
}

const (
	lessonsFile    = hub.PipelineDir + "/lessons.json"
	lessonsVersion = 1
	keptDays       = 90
	maxLessons     = 100
)

// The kinds of lesson.
const (
	failure = "failure" // a tool or program that fails the same way
	habit   = "habit"   // a session-quality rule that keeps firing
	redone  = "rework"  // a file that keeps being corrected
	blocker = "blocker" // trouble that commits keep returning to
)

// lesson is something that happened in several sessions. It has no remedy, so it is a figure for the report,
// and no session is told it: those lessons are memory.Lesson.
type lesson struct {
	topic
	Summary   string           `json:"summary"`
	Sessions  int              `json:"sessions"`
	FirstSeen time.Time        `json:"first_seen"`
	LastSeen  time.Time        `json:"last_seen"`
	Evidence  []phase.Evidence `json:"evidence"`
}

func (l lesson) redacted(in *phase.Input) lesson {
	clean := func(s string) string { return text.Cut(text.Line(in.Clean(s)), 200) }
	l.Subject, l.Error, l.Summary = clean(l.Subject), clean(l.Error), clean(l.Summary)
	for i, fact := range l.Evidence {
		l.Evidence[i].File, l.Evidence[i].Text = in.Clean(fact.File), clean(fact.Text)
	}
	return l
}

func lessonSources(ctx context.Context, in *phase.Input) phase.Signal {
	found := recurring(ctx, in)
	return phase.Counted(max(found.sessions, len(found.lessons)), "session", "no sessions or corrections in 30 days")
}

func topLessons(ctx context.Context, in *phase.Input) phase.Verdict {
	current := recurring(ctx, in).lessons
	verdict := phase.Verdict{Note: text.Count(len(current), "recurring lesson")}
	for _, l := range phase.First(current, 3) {
		verdict.Add(phase.Finding{
			Subject: l.Subject, Summary: l.Summary, Count: l.Sessions, Evidence: l.Evidence, Info: true,
		})
	}
	return verdict
}

// keepLessons adds what recurs now to the stored lessons, and drops those that have long stopped.
func keepLessons(ctx context.Context, in *phase.Input) (note string, _ error) {
	var store struct {
		Version int      `json:"version"`
		Lessons []lesson `json:"lessons"`
	}
	if err := in.Recall(lessonsFile, lessonsVersion, &store); err != nil {
		in.Warn(hint.NoticeOf(err))
		return "", nil
	}
	current := phase.First(recurring(ctx, in).lessons, maxLessons)
	if len(store.Lessons) == 0 && len(current) == 0 {
		return "", nil
	}
	// The current lessons come first, so that the limit drops the past.
	merged := append([]lesson{}, current...)
	// An earlier release kept whole paths, and the subjects of commits that may never have been pushed.
	for _, old := range phase.Where(store.Lessons, func(old lesson) bool { return old.Kind != blocker }) {
		old = old.redacted(in)
		i := slices.IndexFunc(current, func(l lesson) bool { return l.topic == old.topic })
		if i < 0 && old.LastSeen.After(in.Days(keptDays).Start) {
			merged = append(merged, old)
		} else if i >= 0 && old.FirstSeen.Before(merged[i].FirstSeen) {
			merged[i].FirstSeen = old.FirstSeen
		}
	}
	store.Version, store.Lessons = lessonsVersion, phase.First(merged, maxLessons)
	return "", in.Remember(lessonsFile, store)
}

// recurrences are the lessons of the recent sessions, and how many of those there were.
type recurrences struct {
	lessons  []lesson // the most widespread first
	sessions int
}

var recurring = phase.Shared(func(_ context.Context, in *phase.Input) recurrences {
	window := in.Days(recentDays)
	tally, sessions := phase.Tally[topic]{}, map[string]bool{}
	for _, session := range in.SessionsIn(window, "") {
		sessions[session.ID] = true
		for _, step := range session.Steps {
			if teaches(step.Action) {
				tally.Add(topic{failure, cmp.Or(step.Run, step.Tool), step.Failed}, phase.Saw(session, step))
			}
		}
	}
	for _, correction := range rework.Corrections(in, window) {
		sighting := rework.Sighting(correction)
		sessions[sighting.Session] = true
		if correction.File != "" {
			tally.Add(topic{Kind: redone, Subject: correction.File}, sighting)
		}
	}
	lessons := fromFindings(in)
	for about, seen := range tally.InAtLeast(in.Config.LessonSessions) {
		what := "needed correcting"
		if about.Kind == failure {
			what = "failed with " + about.Error
		}
		lessons = append(lessons, lesson{
			topic: about, Summary: what + " " + seen.InSessions(), Sessions: len(seen.Sessions), Evidence: seen.Evidence,
			FirstSeen: seen.First.UTC().Truncate(time.Second), LastSeen: seen.Last.UTC().Truncate(time.Second),
		})
	}
	lessons = phase.Map(lessons, func(l lesson) lesson { return l.redacted(in) })
	order := []string{failure, habit, redone, blocker}
	slices.SortFunc(lessons, func(a, b lesson) int {
		return cmp.Or(b.Sessions-a.Sessions, slices.Index(order, a.Kind)-slices.Index(order, b.Kind), a.compare(b.topic))
	})
	return recurrences{lessons, len(sessions)}
})

// fromFindings returns what phases 1 and 2 found again and again.
func fromFindings(in *phase.Input) (lessons []lesson) {
	today := in.Now.UTC().Truncate(phase.Day)
	add := func(kind, subject, summary string, sessions int, facts []phase.Evidence) {
		lessons = append(lessons, lesson{topic{Kind: kind, Subject: subject}, summary, sessions, today, today, facts})
	}
	for _, rule := range []string{"context-pollution", "plan-mode-skipped", "agent-loop", "scope-too-large"} {
		// With all history the flags are those of any time, and no habit of today.
		if flags := in.Earlier.Findings(rule); !in.AllHistory && len(flags) >= max(1, in.Config.LessonSessions) {
			var facts []phase.Evidence
			for _, flag := range phase.First(flags, phase.MaxEvidence) {
				facts = append(facts, phase.First(flag.Evidence, 1)...)
			}
			add(habit, rule, "was flagged "+text.Count(len(flags), "time")+" in a week", len(flags), facts)
		}
	}
	for _, found := range in.Earlier.Findings(commits.RuleBlocker) {
		add(blocker, found.Subject, found.Summary, found.Count, slices.Clone(found.Evidence))
	}
	return lessons
}

// teaches tells a failure worth remembering from ordinary work: a red test, a
// search without a match, or the user changing their mind.
func teaches(call *source.Action) bool {
	// These classes say only that something failed, which is news only of the hub's own scripts.
	vague := call.Failed == "assertion" || call.Failed == "exit-status" || call.Failed == toolcall.OtherError
	return call.WentWrong() && (!vague || call.Kind == "" && toolcall.IsScript(call.Run))
}
