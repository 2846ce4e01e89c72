package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// Reading, editing, testing and committing are what every session does. These rules look past them, or the queue
// would fill with the obvious.
var habitRules = []phase.Rule{{
	Name: "repetitive-call", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(repetitiveCalls),
	Advice:  "Write a script that does the whole batch in one call.",
	Decides: true,
}, {
	Name: "failing-call", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(failingCalls),
	Advice:  "Add a hook that checks for the cause before the call.",
	Decides: true,
}, {
	Name: "recurring-sequence", Phase: phase.Candidates, Input: phase.Sessions,
	Check:   phase.EachProject(recurringSequences),
	Advice:  "Write a script that runs these steps.",
	Decides: true,
}}

// habit returns the finding of something seen in several sessions, as a candidate of some type.
func habit(recent phase.Recent, seen *phase.Seen, t candidates.Type, subject, summary string) phase.Finding {
	finding := seen.Finding(recent.Project, subject, summary)
	subject = phase.CandidateName(recent.Project, subject)
	sessions := slices.Sorted(maps.Keys(seen.Sessions))
	finding.Candidate = &candidates.Entry{
		Type: t, Name: subject, Description: subject + ": " + summary, Count: seen.Count, Days: recent.Days,
		Source: seen.Evidence[0].Position.String(), Sessions: sessions[:min(len(sessions), phase.MaxEvidence)],
	}
	return finding
}

// repetitiveCalls finds a program that is run over and over, as a loop in a script would run it.
func repetitiveCalls(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	bursts := phase.Tally[string]{}
	for session, lane := range recent.Lanes() {
		for len(lane) > 0 {
			first, times := lane[0], 0
			for ; len(lane) > 0 && label(lane[0].Action) == label(first.Action); lane = lane[1:] {
				if lane[0].Failed == "" {
					times += int(lane[0].Times)
				}
			}
			if times >= max(in.Config.RepetitiveCalls, 2) && !isEveryday(first.Action) {
				burst := phase.Saw(session, first)
				burst.Times = times
				bursts.Add(label(first.Action), burst)
			}
		}
	}
	for program, seen := range bursts.InAtLeast(in.Config.HabitSessions) {
		summary := fmt.Sprintf("%s %s, %d or more in a row each time", text.Count(seen.Count, "call"), seen.InSessions(),
			in.Config.RepetitiveCalls)
		found = append(found, habit(recent, seen, candidates.Script, "repeated "+program+" calls", summary))
	}
	return found
}

// failingCalls finds a tool or program that mostly fails, and in the same way.
// Tests and linters are there to fail, and have rules of their own.
func failingCalls(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	type failure struct{ label, class string }
	failures, calls := phase.Tally[failure]{}, map[string]int{}
	for _, session := range recent.Sessions {
		for _, step := range recent.Steps(session) {
			if step.Kind == records.KindTest || step.Kind == records.KindLint {
				continue
			}
			calls[label(step.Action)] += int(step.Times)
			if step.WentWrong() {
				failures.Add(failure{label(step.Action), step.Failed}, phase.Saw(session, step))
			}
		}
	}
	for f, seen := range failures.InAtLeast(in.Config.HabitSessions) {
		if 100*seen.Count >= in.Config.FailingPercent*calls[f.label] {
			summary := fmt.Sprintf("%d of its %s failed that way, %s", seen.Count, text.Count(calls[f.label], "call"),
				seen.InSessions())
			found = append(found, habit(recent, seen, candidates.Hook, f.label+" fails with "+f.class, summary))
		}
	}
	return found
}

// label names a call by its program, or else by its tool.
func label(a *source.Action) string { return cmp.Or(a.Run, a.Tool) }

// isEveryday reports whether a call is part of any piece of work, and so says nothing about a workflow.
func isEveryday(a *source.Action) bool {
	if a.Run == "" {
		return !strings.HasPrefix(a.Tool, "mcp__")
	}
	if a.Kind != "" || toolcall.IsLookup(a.Run) {
		return true
	}
	switch strings.TrimRight(a.Run, "0123456789.") {
	case "git",
		"hubsync",
		"cd",
		"echo",
		"printf",
		"sleep",
		"true",
		"export",
		"source",
		"mkdir",
		"touch",
		"cp",
		"mv",
		"rm",
		"chmod",
		"tee",
		"xargs",
		"bash",
		"sh",
		"zsh",
		"pwsh",
		"powershell",
		"sudo",
		"env",
		"timeout",
		"python",
		"py",
		"pip",
		"uv",
		"node",
		"npm",
		"npx",
		"pnpm",
		"yarn",
		"bun",
		"go",
		"cargo",
		"make",
		"ruby",
		"perl",
		"java",
		"mvn",
		"gradle",
		"dotnet":
		return true
	}
	return false
}
