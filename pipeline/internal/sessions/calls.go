package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/candidates"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// repetitiveCalls finds a program that is run over and over, as a loop in a script would run it.
func repetitiveCalls(_ context.Context, in *phase.Input, recent phase.Recent) (habits []habit) {
	bursts := tally[string]{}
	for session, lane := range recent.Lanes() {
		for len(lane) > 0 {
			first, times := lane[0], 0
			for ; len(lane) > 0 && label(lane[0].Action) == label(first.Action); lane = lane[1:] {
				if lane[0].Failed == "" {
					times += int(lane[0].Times)
				}
			}
			if times >= max(in.Config.RepetitiveCalls, 2) && !isEveryday(first.Action) {
				bursts.add(label(first.Action), session, first.Source(), times)
			}
		}
	}
	for program, seen := range bursts.inAtLeast(in.Config.HabitSessions) {
		habits = append(habits, habit{
			sightings: seen,
			candidate: candidates.Script,
			subject:   "repeated " + source.Shown(program) + " calls",
			summary: fmt.Sprintf("%s %s, %d or more in a row each time", text.Count(seen.count, "call"), seen.inSessions(),
				in.Config.RepetitiveCalls),
			action: "write a script that does the whole batch in one call",
		})
	}
	return ranked(habits)
}

// failingCalls finds a tool or program that mostly fails, and in the same way.
// Tests and linters are there to fail, and have rules of their own.
func failingCalls(_ context.Context, in *phase.Input, recent phase.Recent) (habits []habit) {
	type failure struct{ label, class string }
	failures, calls := tally[failure]{}, map[string]int{}
	for _, session := range recent.Sessions {
		for _, step := range recent.Steps(session) {
			if step.Kind == records.KindTest || step.Kind == records.KindLint {
				continue
			}
			calls[label(step.Action)] += int(step.Times)
			if step.WentWrong() {
				failures.add(failure{label(step.Action), step.Failed}, session, step.Source(), int(step.Times))
			}
		}
	}
	for f, seen := range failures.inAtLeast(in.Config.HabitSessions) {
		if 100*seen.count >= in.Config.FailingPercent*calls[f.label] {
			habits = append(habits, habit{
				sightings: seen,
				candidate: candidates.Hook,
				subject:   fmt.Sprintf("%s fails with %s", source.Shown(f.label), f.class),
				summary: fmt.Sprintf("%d of its %s failed that way, %s", seen.count, text.Count(calls[f.label], "call"),
					seen.inSessions()),
				action: "add a hook that checks for the cause before the call",
			})
		}
	}
	return ranked(habits)
}

// maxUnusedTools keeps a long list of tools from becoming as many work items.
const maxUnusedTools = 3

// unusedTools finds the tools that cc-insights lists without a call, and no session has called since.
func unusedTools(in *phase.Input, out *phase.Result) {
	const rule = "unused-capability"
	all := phase.Summaries(in, hub.InsightsDir)
	i := slices.IndexFunc(all, func(s phase.Summary) bool {
		return len(s.Get("tool_usage").Map()) > 0 &&
			(in.AllHistory || s.In(phase.Window{Start: in.Now.Add(-source.Horizon), End: in.Now}))
	})
	if i < 0 {
		out.Unavailable(rule, "no recent file in cc-insights has tool_usage")
		return
	}
	newest, unused := all[i], all[i].Get("tool_usage").Map()
	out.Checked(rule, "%s", text.Count(len(unused), "tool"))
	maps.DeleteFunc(unused,
		func(tool string, calls gjson.Result) bool { return calls.Raw != "0" || tool == "" || tool == "unknown" })
	for _, session := range in.Activity.Sessions {
		for _, step := range session.Steps {
			delete(unused, step.Tool)
		}
	}
	// Someone took the trouble to install an MCP tool, so those come first.
	tools := slices.SortedFunc(maps.Keys(unused), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Index(b, "mcp__"), strings.Index(a, "mcp__")), strings.Compare(a, b))
	})
	for _, tool := range tools[:min(len(tools), maxUnusedTools)] {
		const summary = "it is available, and no session called it"
		out.AddFindings(
			phase.Finding{
				Rule:     rule,
				Subject:  tool,
				Summary:  summary,
				Evidence: []phase.Evidence{{Position: records.Position{File: newest.Path}}},
			},
		)
		out.Propose(candidates.Entry{
			Type:        candidates.MCP,
			Name:        "unused tool " + tool,
			Description: tool + ": " + summary,
			Count:       1,
			Source:      newest.Path,
			Rule:        rule,
			Action:      "tell sessions when to use it, or remove it",
		})
	}
}
