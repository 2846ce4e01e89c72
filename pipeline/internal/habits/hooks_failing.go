package habits

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// failedRuns names a hook by its program: one broken program is one problem, on however many events it runs.
func (a *activity) failedRuns(window rule.Window) map[string][]hookRun {
	var failed []hookRun
	for run := range a.hookRuns(window) {
		if run.Failed {
			failed = append(failed, run)
		}
	}
	return pie.GroupBy(failed, func(run hookRun) string {
		if run.Program == "" {
			return run.Event + " hook"
		}
		return "hook " + run.Program
	})
}

var withHooks = sessionsThat("no transcript records a hook's run",
	func(s *source.Session) bool { return len(s.Hooks) > 0 })

// failingHooks finds the hooks that fail in several sessions.
func failingHooks(ctx context.Context, in *rule.Input) rule.Verdict {
	a := activityOf(ctx, in)
	var findings []rule.Finding
	for subject, runs := range a.failedRuns(a.window) {
		t, last := tallyOfRuns(runs), runs[len(runs)-1]
		if len(t.Sessions) < minSessions || a.hasWorkedSince(last, t.Last) {
			continue
		}
		events := pie.Map(runs, func(run hookRun) string { return run.Event })
		slices.Sort(events)
		named := hookNamed(text.List(slices.Compact(events), rule.MaxEvidence), last.Program)
		f := a.finding(t, subject, fmt.Sprintf("The %s fails%s, so its work is not done: %s %s",
			named, quoted(in, last.Quote), text.Count(t.Count, "time"), t.InSessions()))
		for _, run := range runs {
			f.Minutes += run.Took.Minutes()
		}
		f.ID = rule.FindingID(ruleFailingHook, subject)
		f.Fix = sentences("Read its error with `hubsync sessions show "+f.Evidence[len(f.Evidence)-1].Position.String()+"`,",
			"then mend the hook or take it out of your settings.", t.agent.Advice.FindHook)
		f.Item = proposal("The "+named+" keeps failing", f.Sessions, "The hook runs without an error.")
		findings = append(findings, f)
	}
	return rule.Found(rule.Ranked(findings)...)
}

// hasWorkedSince reports whether a hook has been mended: it has run in many sessions since its last failure.
func (a *activity) hasWorkedSince(failed hookRun, since time.Time) bool {
	const enoughSessions = 10
	sessions := map[*source.Session]bool{}
	for run := range a.hookRuns(rule.Window{Start: since, End: a.window.End}) {
		if run.Event == failed.Event && (failed.Program == "" || run.Program == failed.Program) &&
			run.session.Project == failed.session.Project && run.session.Machine == failed.session.Machine {
			sessions[run.session] = true
		}
	}
	return len(sessions) >= enoughSessions
}

// measureFailingHook counts sessions, since a hook that works leaves no record on most events.
func measureFailingHook(in *rule.Input, f rule.Finding, window rule.Window) (rate rule.Rate) {
	a := activityOf(context.Background(), in)
	failed := tallyOfRuns(a.failedRuns(window)[f.Subject])
	for _, s := range a.all {
		if s.Project == f.Project {
			rate.Add(s.Transcribed && s.End.After(window.Start) && !s.Start.After(window.End), failed.Sessions[s.ID] > 0)
		}
	}
	return rate
}
