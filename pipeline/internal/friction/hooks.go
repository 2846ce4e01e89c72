package friction

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/mistake"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

const (
	slowRun = 2 * time.Second
	minRuns = 20
)

// hookRun is one run of a hook, or one call that a hook may have held up.
type hookRun struct {
	phase.Sighting
	session *session
	event   string // such as Stop, or "" for a call
	tool    string // the one that it ran for, if any
	program string // "" if it is not recorded
	took    time.Duration
	failed  bool
}

// hookRuns returns the runs in a window, by their finding's subject. A user's hook runs in every project.
func (h *history) hookRuns(window phase.Window, subjectOf func(hookRun) string) map[string][]hookRun {
	runs := map[string][]hookRun{}
	for _, s := range h.all {
		for _, aside := range s.Asides {
			if aside.Kind != source.AsideHook || !window.Holds(aside.Time) {
				continue
			}
			name, program, _ := strings.Cut(aside.Text, " ")
			event, tool, _ := strings.Cut(name, ":")
			run := hookRun{s.sighting(aside), s, event, tool, program, aside.Took, aside.Failed}
			if subject := subjectOf(run); subject != "" {
				runs[subject] = append(runs[subject], run)
			}
		}
	}
	return runs
}

// timedRuns is hookRuns with the calls of the file tools. Claude Code does not always record
// how long the hooks on these take, but the tools themselves take no time.
func (h *history) timedRuns(window phase.Window) map[string]iter.Seq[hookRun] {
	runs := map[string]iter.Seq[hookRun]{
		"hook on Edit": h.fileCalls(window, toolcall.Edit),
		"hook on Read": h.fileCalls(window, toolcall.Read),
	}
	for subject, recorded := range h.hookRuns(window, timedSubject) {
		runs[subject] = slices.Values(recorded)
	}
	return runs
}

func (h *history) fileCalls(window phase.Window, op toolcall.Op) iter.Seq[hookRun] {
	return func(yield func(hookRun) bool) {
		for _, s := range h.all {
			for _, c := range s.calls {
				if c.Op != op || s.Agent != "claude" || c.Failed != "" || c.Took() == 0 || !window.Holds(c.Time()) {
					continue
				}
				if !yield(hookRun{Sighting: c.sighting(), session: s, tool: c.Tool, took: c.Took()}) {
					return
				}
			}
		}
	}
}

func (s *session) sighting(aside source.Aside) phase.Sighting {
	evidence := phase.Evidence{Position: aside.Source, Machine: s.Machine}
	return phase.Sighting{Session: s.ID, Time: aside.Time, Times: 1, Evidence: evidence}
}

// timedSubject names a hook by its event and program: one program can be quick on one event and slow on another.
func timedSubject(run hookRun) string {
	if run.took == 0 {
		return ""
	}
	return strings.TrimSpace(run.event + " hook " + run.program)
}

// slowHooks finds the hooks that keep sessions waiting.
func slowHooks(ctx context.Context, in *phase.Input) phase.Verdict {
	h := historyOf(ctx, in)
	bySubject := h.timedRuns(h.window)
	var findings []phase.Finding
	explained := map[string]bool{} // the tools whose own hook is known to be slow
	// Hooks that are on record sort before the calls, whose subjects are in lower case.
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		runs := slowOnes(bySubject[subject])
		if len(runs) == 0 || runs[0].event == "" && explained[runs[0].toolFamily()] {
			continue
		}
		for _, run := range runs {
			explained[run.toolFamily()] = true
		}
		findings = append(findings, h.slowHook(subject, runs))
	}
	return phase.Found(phase.Ranked(findings)...)
}

// slowOnes returns the runs in those projects and machines where the hook is slow, oldest first.
func slowOnes(runs iter.Seq[hookRun]) (slow []hookRun) {
	type where struct{ project, machine string }
	times, recorded := map[where][]time.Duration{}, false
	for run := range runs {
		here := where{run.session.Project, run.session.Machine}
		times[here] = append(times[here], run.took)
		recorded = run.event != ""
	}
	maps.DeleteFunc(times, func(_ where, here []time.Duration) bool { return !isSlow(here, recorded) })
	if len(times) == 0 {
		return nil
	}
	for run := range runs {
		if times[where{run.session.Project, run.session.Machine}] != nil {
			slow = append(slow, run)
		}
	}
	if len(slow) < minRuns {
		return nil
	}
	slices.SortFunc(slow, func(a, b hookRun) int {
		if order := a.Time.Compare(b.Time); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Session, b.Session), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	// A hook that has been quick of late has been mended.
	if medianOf(slow[len(slow)-minRuns:]) < slowRun/2 {
		return nil
	}
	return slow
}

// isSlow judges the times of a hook's recorded runs, or else of the calls that one may have held up.
func isSlow(times []time.Duration, recorded bool) bool {
	slices.Sort(times)
	if recorded {
		return times[len(times)/2] >= slowRun
	}
	// A call may also wait for a person's leave, but nobody gives that in the same time again and again.
	low, high := times[len(times)/4], times[len(times)*3/4]
	return len(times) >= minRuns && low >= slowRun && high <= low+low/4
}

func medianOf(runs []hookRun) time.Duration {
	times := make([]time.Duration, len(runs))
	for i, run := range runs {
		times[i] = run.took
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func (h *history) slowHook(subject string, runs []hookRun) phase.Finding {
	var seen phase.Seen
	var at place
	var total time.Duration
	first, median := runs[0], medianOf(runs)
	for _, run := range runs {
		seen.Add(run.Sighting)
		at.add(run.session)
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
	f := h.finding(&seen, at, subject, fmt.Sprintf("%s: %s of waiting over %s %s",
		problem, minutes(total), text.Count(len(runs), "run"), seen.InSessions()))
	f.Fix, f.Item = fix, proposal(problem, f.Sessions, "It takes less than 2 s.")
	return f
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
	return run.event + " hook " + mistake.Code(run.program)
}

func minutes(d time.Duration) string {
	if d < time.Minute {
		return text.Count(int(d.Seconds()), "second")
	}
	return text.Count(int(d.Round(time.Minute).Minutes()), "minute")
}

// measureSlowHook counts the slow runs among all runs.
func measureSlowHook(in *phase.Input, f phase.Finding, window phase.Window) (rate phase.Rate) {
	rate.Of = "run"
	runs := historyOf(context.Background(), in).timedRuns(window)[f.Subject]
	if runs == nil {
		return rate
	}
	for run := range runs {
		if run.session.Project != f.Project {
			continue
		}
		rate.Chances++
		if run.took >= slowRun {
			rate.Hits++
		}
	}
	return rate
}
