package habits

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
)

const (
	slowRun = 2 * time.Second
	minRuns = 20
)

// hookRun is one run of a hook, or one call that a hook may have held up.
type hookRun struct {
	sighting
	event   string // such as Stop, or "" for a call
	tool    string // the one that it ran for, if any
	program string // "" if it is not recorded
	took    time.Duration
	failed  bool
}

// hookRuns yields the recorded runs in a window. A user's hook runs in every project.
func (a *activity) hookRuns(window rule.Window) iter.Seq[hookRun] {
	return func(yield func(hookRun) bool) {
		for _, s := range a.all {
			for _, run := range s.Hooks {
				seen := sightingIn(s, run.Time, 1, run.Source)
				if window.Holds(run.Time) && !yield(hookRun{seen, run.Event, run.Tool, run.Program, run.Took, run.Failed}) {
					return
				}
			}
		}
	}
}

// timedRuns yields the runs whose time is known with their finding's subject, and the calls of the file tools.
// Claude Code does not always record how long the hooks on these take, but the tools themselves take no time.
func (a *activity) timedRuns(window rule.Window) iter.Seq2[string, hookRun] {
	return func(yield func(string, hookRun) bool) {
		for run := range a.hookRuns(window) {
			// One program can be quick on one event and slow on another.
			if run.took != 0 && !yield(strings.TrimSpace(run.event+" hook "+run.program), run) {
				return
			}
		}
		for _, s := range a.all {
			for _, c := range s.StepsIn(window) {
				subject := hookOn(c.Op)
				if subject == "" || s.Agent != "claude" || c.Failed != "" || c.Took == 0 {
					continue
				}
				if !yield(subject, hookRun{sighting: sightingIn(s, c.Time, 1, c.Source), tool: c.Tool, took: c.Took}) {
					return
				}
			}
		}
	}
}

func hookOn(op toolcall.Op) (subject string) {
	switch op {
	case toolcall.Edit:
		return "hook on Edit"
	case toolcall.Read:
		return "hook on Read"
	}
	return ""
}

// slowHooks finds the hooks that keep sessions waiting.
func slowHooks(ctx context.Context, in *rule.Input) rule.Verdict {
	a := activityOf(ctx, in)
	var findings []rule.Finding
	explained := map[string]bool{} // the tools whose own hook is known to be slow
	// Recorded hooks come first, because their subjects start with a capital. They may then explain the slow calls.
	for subject, runs := range rule.InOrder(a.slowRuns()) {
		slices.SortFunc(runs, func(a, b hookRun) int {
			return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Session, b.Session), cmp.Compare(a.File, b.File), a.Line-b.Line)
		})
		// A hook that has been quick of late has been mended.
		isStillSlow := len(runs) >= minRuns && medianOf(runs[len(runs)-minRuns:]) >= slowRun/2
		if !isStillSlow || runs[0].event == "" && explained[runs[0].toolFamily()] {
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
	type where struct{ subject, event, project, machine string }
	times := map[where][]time.Duration{}
	for subject, run := range a.timedRuns(a.window) {
		here := where{subject, run.event, run.session.Project, run.Machine}
		times[here] = append(times[here], run.took)
	}
	maps.DeleteFunc(times, func(here where, took []time.Duration) bool { return !isSlow(took, here.event != "") })
	if len(times) == 0 {
		return nil
	}
	slow := map[string][]hookRun{}
	for subject, run := range a.timedRuns(a.window) {
		if times[where{subject, run.event, run.session.Project, run.Machine}] != nil {
			slow[subject] = append(slow[subject], run)
		}
	}
	return slow
}

// isSlow judges the times of a hook's recorded runs, or else of the calls that one may have held up.
func isSlow(times []time.Duration, recorded bool) bool {
	slices.Sort(times)
	if recorded {
		return times[len(times)/2] >= slowRun
	}
	// A call may also wait for the user's permission, but people do not answer in the same time again and again.
	low, high := times[len(times)/4], times[len(times)*3/4]
	return len(times) >= minRuns && low >= slowRun && high <= low+low/4
}

func medianOf(runs []hookRun) time.Duration {
	times := pie.Map(runs, func(run hookRun) time.Duration { return run.took })
	slices.Sort(times)
	return times[len(times)/2]
}

func (a *activity) slowHook(subject string, runs []hookRun) rule.Finding {
	var total time.Duration
	first, median := runs[0], medianOf(runs)
	for _, run := range runs {
		if first.event == "" {
			total += min(run.took, median) // the rest may be a person's
		} else {
			total += run.took
		}
	}
	problem := fmt.Sprintf("The %s takes %.1f s each time", first.named(), median.Seconds())
	fix := "Make it quicker, or set `\"async\": true` on it in your settings if nothing needs its answer. " +
		"`/hooks` shows which file sets it."
	if first.event == "" {
		problem = fmt.Sprintf("Every %s takes %.1f s, most likely in a hook", first.toolFamily(), median.Seconds())
		fix = "Find the PreToolUse or PostToolUse hook on " + first.toolFamily() + " with `/hooks`. " +
			"Have it look at the one file only, or move it to Stop so that it runs once a turn."
	}
	t := tallyOfRuns(runs)
	f := a.finding(t, subject, fmt.Sprintf("%s: %s of waiting over %s %s",
		problem, minutes(total), text.Count(len(runs), "run"), t.InSessions()))
	// Even a slow hook has quick runs, which would be no evidence.
	slow := pie.Filter(runs, func(run hookRun) bool { return run.took >= median })
	f.Evidence = a.finding(tallyOfRuns(slow), subject, "").Evidence
	f.Minutes = total.Minutes()
	f.ID = rule.FindingID(ruleSlowHook, subject) // A hook is the same in whichever project it ran most.
	f.Fix, f.Item = fix, proposal(problem, f.Sessions, "It takes less than 2 s.")
	return f
}

func tallyOfRuns(runs []hookRun) tally {
	return tallyOf(pie.Map(runs, func(run hookRun) sighting { return run.sighting }))
}

// toolFamily takes all tools that change a file for one, as the hooks on them do.
func (run hookRun) toolFamily() string {
	if toolcall.IsEdit(run.tool) {
		return "Edit"
	}
	return run.tool
}

func (run hookRun) named() string {
	if run.program == "" {
		return run.event + " hook"
	}
	return run.event + " hook " + toolcall.Code(run.program)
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
	for subject, run := range activityOf(context.Background(), in).timedRuns(window) {
		if subject == f.Subject && run.session.Project == f.Project {
			rate.Add(true, run.took >= slowRun)
		}
	}
	return rate
}
