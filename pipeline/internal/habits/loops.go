package habits

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

func agentLoops(in *rule.Input, recent rule.Recent) (flags []flag) {
	for s, lane := range recent.ByAgent() {
		first, times := longestRun(lane)
		if times < max(in.Config.LoopRepeats, 2) {
			continue
		}
		call := strings.TrimSpace(first.Tool + " " + cmp.Or(first.File, first.Run))
		summary := fmt.Sprintf("possible agent loop — consider ultrathink or task decomposition (%s, %d times in a row)",
			call, times)
		found := flagSession(s, times, summary, first.Source, call)
		if last := len(flags) - 1; last < 0 || flags[last].Subject != s.ID {
			flags = append(flags, found)
		} else if times > flags[last].Count {
			flags[last] = found
		}
	}
	return flags
}

// longestRun finds the most calls in a row that made no progress.
func longestRun(lane []source.Step) (first source.Step, most int) {
	var start, last source.Step
	times := 0
	for _, step := range lane {
		if times == 0 || !stalls(last, step) {
			start, times = step, 0
		}
		last = step
		// A turn record makes one step of several calls on a file, which may have read it page by page.
		if step.WentWrong() || step.Again && stalls(step, step) {
			times += step.Times
		} else {
			times++
		}
		if times > most {
			first, most = start, times
		}
	}
	return first, most
}

// stalls reports whether a call got no further than the one before: both failed on one file or program, or they are
// identical. Edits that work and reads of further pages are progress, and waiting for something is meant to repeat.
func stalls(last, step source.Step) bool {
	if step.Tool != last.Tool || step.File != last.File || step.Run != last.Run {
		return false
	}
	identical := step.Again || step.Input != 0 && step.Input == last.Input
	if step.WentWrong() && last.WentWrong() {
		return identical || step.File != "" || step.Run != ""
	}
	waits := step.Op == toolcall.Shell && (step.Run == "sleep" || step.Took > 5*time.Second)
	repeatable := step.Op == toolcall.Read || step.Op == toolcall.Shell && !waits
	return identical && repeatable && !toolcall.IsRefusal(step.Failed)
}
