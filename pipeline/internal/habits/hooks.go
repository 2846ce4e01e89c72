package habits

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const (
	slowRun = 2 * time.Second
	minRuns = 20
)

// hookRun is one run of a hook, or one call that a hook may have held up.
type hookRun struct {
	*source.HookRun // for a call, it has no Event
	session         *source.Session
}

// hookRuns yields the recorded runs in a window. A user's hook runs in every project.
func (a *activity) hookRuns(window rule.Window) iter.Seq[hookRun] {
	return func(yield func(hookRun) bool) {
		for _, s := range a.all {
			for _, run := range s.Hooks {
				if window.Holds(run.Time) && !yield(hookRun{run, s}) {
					return
				}
			}
		}
	}
}

// timedRuns yields the runs whose time is known. The hooks on reads and edits are not always timed, so it also yields
// those calls, where their time is that of the hooks.
func (a *activity) timedRuns(window rule.Window) iter.Seq[hookRun] {
	onTool := map[toolcall.Op]*source.Hook{toolcall.Edit: {Tool: "Edit"}, toolcall.Read: {Tool: "Read"}}
	return func(yield func(hookRun) bool) {
		for run := range a.hookRuns(window) {
			if run.Took != 0 && !yield(run) {
				return
			}
		}
		for _, s := range pie.Filter(a.all, func(s *source.Session) bool { return agentOf(s).Advice.HooksDelayResults }) {
			for _, c := range s.StepsIn(window) {
				if hook := onTool[c.Op]; hook != nil && c.Failed == "" && c.Took != 0 &&
					!yield(hookRun{&source.HookRun{Hook: hook, Time: c.Time, Took: c.Took, Source: c.Source}, s}) {
					return
				}
			}
		}
	}
}

// subject names the event too, because one program can be quick on one event and slow on another.
func (run hookRun) subject() string {
	if run.Event == "" {
		return "hook on " + run.Tool
	}
	return strings.TrimSpace(run.Event + " hook " + run.Program)
}

// slowHooks finds the hooks that keep sessions waiting.
func slowHooks(ctx context.Context, in *rule.Input) rule.Verdict {
	a := activityOf(ctx, in)
	var findings []rule.Finding
	explained := map[string]bool{} // the tools whose own hook is known to be slow
	// Recorded hooks come first, because their subjects start with a capital. They may then explain the slow calls.
	for subject, runs := range rule.InOrder(a.slowRuns()) {
		slices.SortFunc(runs, func(a, b hookRun) int {
			return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Source.File, b.Source.File), a.Source.Line-b.Source.Line)
		})
		// A hook that has been quick of late has been mended.
		isStillSlow := len(runs) >= minRuns && medianOf(runs[len(runs)-minRuns:]) >= slowRun/2
		if !isStillSlow || runs[0].Event == "" && explained[runs[0].toolFamily()] {
			continue
		}
		for _, run := range runs {
			explained[run.toolFamily()] = true
		}
		findings = append(findings, a.slowHook(subject, runs))
	}
	return rule.Found(rule.Ranked(findings)...)
}

// slowRuns returns each hook's runs in those projects and machines where it is slow.
func (a *activity) slowRuns() map[string][]hookRun {
	type where struct{ subject, project, machine string }
	groups := pie.GroupBy(slices.Collect(a.timedRuns(a.window)),
		func(run hookRun) where { return where{run.subject(), run.session.Project, run.session.Machine} })
	slow := map[string][]hookRun{}
	for here, runs := range groups {
		if isSlow(runs) {
			slow[here.subject] = append(slow[here.subject], runs...)
		}
	}
	return slow
}

// isSlow judges the times of a hook's recorded runs, or else of the calls that one may have held up.
func isSlow(runs []hookRun) bool {
	times := sortedTimes(runs)
	if runs[0].Event != "" {
		return times[len(times)/2] >= slowRun
	}
	// A call may also wait for the user's permission, but people do not answer in the same time again and again.
	low, high := times[len(times)/4], times[len(times)*3/4]
	return len(times) >= minRuns && low >= slowRun && high <= low+low/4
}

func sortedTimes(runs []hookRun) []time.Duration {
	return slices.Sorted(slices.Values(pie.Map(runs, func(run hookRun) time.Duration { return run.Took })))
}

func medianOf(runs []hookRun) time.Duration { return sortedTimes(runs)[len(runs)/2] }

func (a *activity) slowHook(subject string, runs []hookRun) rule.Finding {
	var total time.Duration
	first, median := runs[0], medianOf(runs)
	for _, run := range runs {
		if first.Event == "" {
			total += min(run.Took, median) // the rest may be a person's
		} else {
			total += run.Took
		}
	}
	problem := fmt.Sprintf("The %s takes %.1f s each time", hookNamed(first.Event, first.Program), median.Seconds())
	t := tallyOfRuns(runs)
	fix := sentences("Make it quicker.", t.agent.Advice.DetachHook, t.agent.Advice.FindHook)
	if first.Event == "" {
		problem = fmt.Sprintf("Every %s takes %.1f s, most likely in a hook", first.toolFamily(), median.Seconds())
		fix = sentences("Have the PreToolUse or PostToolUse hook on "+first.toolFamily()+" look at the one file only,",
			"or move it to Stop so that it runs once a turn.", t.agent.Advice.FindHook)
	}
	f := a.finding(t, subject, fmt.Sprintf("%s: %s of waiting over %s %s",
		problem, minutes(total), text.Count(len(runs), "run"), t.InSessions()))
	// Even a slow hook has quick runs, which would be no evidence.
	slow := pie.Filter(runs, func(run hookRun) bool { return run.Took >= median })
	f.Evidence = tallyOfRuns(slow).Evidence
	f.Minutes = total.Minutes()
	f.ID = rule.FindingID(ruleSlowHook, subject) // A hook is the same in whichever project it ran most.
	f.Fix, f.Item = fix, proposal(problem, f.Sessions, "It takes less than 2 s.")
	return f
}

func tallyOfRuns(runs []hookRun) tally {
	return tallyOf(pie.Map(runs, func(run hookRun) sighting { return sightingIn(run.session, run.Time, 1, run.Source) }))
}

// toolFamily takes all tools that change a file for one, as the hooks on them do.
func (run hookRun) toolFamily() string {
	if toolcall.IsEdit(run.Tool) {
		return "Edit"
	}
	return run.Tool
}

func hookNamed(event, program string) string {
	if program == "" {
		return event + " hook"
	}
	return event + " hook " + toolcall.Code(program)
}

func minutes(d time.Duration) string {
	if d < time.Minute {
		return text.Count(int(d.Seconds()), "second")
	}
	return text.Count(int(d.Round(time.Minute).Minutes()), "minute")
}

// measureSlowHook counts the slow runs among all runs.
func measureSlowHook(in *rule.Input, f rule.Finding, window rule.Window) (rate rule.Rate) {
	rate.Of = "run"
	for run := range activityOf(context.Background(), in).timedRuns(window) {
		if run.subject() == f.Subject && run.session.Project == f.Project {
			rate.Add(true, run.Took >= slowRun)
		}
	}
	return rate
}
