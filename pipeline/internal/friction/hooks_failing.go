package friction

import (
	"context"
	"fmt"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// failedRuns names a hook by its program: one broken program is one problem, on however many events it runs.
func (h *history) failedRuns(window phase.Window) map[string][]hookRun {
	failed := pie.Filter(h.hookRuns(window), func(run hookRun) bool { return run.failed })
	return pie.GroupBy(failed, func(run hookRun) string {
		if run.program == "" {
			return run.event + " hook"
		}
		return "hook " + run.program
	})
}

var withHooks = sessionsThat("no transcript records a hook's run", func(s *session) bool {
	return slices.ContainsFunc(s.Asides, func(aside source.Aside) bool { return aside.Kind == source.AsideHook })
})

// failingHooks finds the hooks that fail in several sessions.
func failingHooks(ctx context.Context, in *phase.Input) phase.Verdict {
	h := historyOf(ctx, in)
	var findings []phase.Finding
	for subject, runs := range h.failedRuns(h.window) {
		t := tallyOfRuns(runs)
		if len(t.Sessions) < minSessions {
			continue
		}
		events := pie.Map(runs, func(run hookRun) string { return run.event })
		slices.Sort(events)
		named := hookRun{event: text.List(slices.Compact(events), phase.MaxEvidence), program: runs[0].program}.named()
		f := h.finding(t, subject, fmt.Sprintf("The %s fails, so its work is not done: %s %s",
			named, text.Count(t.Count, "time"), t.InSessions()))
		f.Fix = "Read its error with `hubsync sessions show " + f.Evidence[len(f.Evidence)-1].Position.String() +
			"`, then mend the hook or take it out of your settings. `/hooks` shows which file sets it."
		f.Item = proposal("The "+named+" keeps failing", f.Sessions, "The hook runs without an error.")
		findings = append(findings, f)
	}
	return phase.Found(phase.Ranked(findings)...)
}

// measureFailingHook counts sessions, since a hook that works leaves no record on most events.
func measureFailingHook(in *phase.Input, f phase.Finding, window phase.Window) (rate phase.Rate) {
	h := historyOf(context.Background(), in)
	failed := tallyOfRuns(h.failedRuns(window)[f.Subject])
	for _, s := range h.all {
		if s.Project == f.Project {
			rate.Add(s.transcribed && s.End.After(window.Start) && !s.Start.After(window.End), failed.Sessions[s.ID] > 0)
		}
	}
	return rate
}
