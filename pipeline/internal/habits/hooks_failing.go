package habits

import (
	"context"
	"fmt"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// failedRuns names a hook by its program: one broken program is one problem, on however many events it runs.
func (a *activity) failedRuns(window rule.Window) map[string][]hookRun {
	var failed []hookRun
	for run := range a.hookRuns(window) {
		if run.failed {
			failed = append(failed, run)
		}
	}
	return pie.GroupBy(failed, func(run hookRun) string {
		if run.program == "" {
			return run.event + " hook"
		}
		return "hook " + run.program
	})
}

var withHooks = sessionsThat("no transcript records a hook's run",
	func(s *source.Session) bool { return len(s.Hooks) > 0 })

// failingHooks finds the hooks that fail in several sessions.
func failingHooks(ctx context.Context, in *rule.Input) rule.Verdict {
	a := activityOf(ctx, in)
	var findings []rule.Finding
	for subject, runs := range a.failedRuns(a.window) {
		t := tallyOfRuns(runs)
		if len(t.Sessions) < minSessions {
			continue
		}
		events := pie.Map(runs, func(run hookRun) string { return run.event })
		slices.Sort(events)
		named := hookRun{event: text.List(slices.Compact(events), rule.MaxEvidence), program: runs[0].program}.named()
		f := a.finding(t, subject, fmt.Sprintf("The %s fails, so its work is not done: %s %s",
			named, text.Count(t.Count, "time"), t.InSessions()))
		for _, run := range runs {
			f.Minutes += run.took.Minutes()
		}
		f.ID = rule.FindingID(ruleFailingHook, subject)
		f.Fix = "Read its error with `hubsync sessions show " + f.Evidence[len(f.Evidence)-1].Position.String() +
			"`, then mend the hook or take it out of your settings. `/hooks` shows which file sets it."
		f.Item = proposal("The "+named+" keeps failing", f.Sessions, "The hook runs without an error.")
		findings = append(findings, f)
	}
	return rule.Found(rule.Ranked(findings)...)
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
