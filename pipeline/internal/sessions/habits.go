package sessions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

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
	Name: "failing-call", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(failingCalls),
	Advice:  "Remove the cause, tell sessions what to use instead, or have a hook check for it before the call.",
	Measure: phase.BySession(failsAgain), Decides: true,
}, {
	Name: "repetitive-call", Phase: phase.Candidates, Input: phase.Sessions, Check: phase.EachProject(repetitiveCalls),
	Advice:  "Write a script that does the whole batch in one call.",
	Measure: phase.BySession(hasBurst), Decides: true,
}, {
	Name: "recurring-sequence", Phase: phase.Candidates, Input: phase.Sessions,
	Check:   phase.EachProject(recurringSequences),
	Advice:  "Write a script that runs these steps.",
	Measure: phase.BySession(doneByHand), Decides: true,
}}

// habit returns the finding of something seen in several sessions, as a candidate of some type.
func habit(
	recent phase.Recent, seen *phase.Seen, t candidates.Type, subject, summary string, causes ...string,
) phase.Finding {
	finding := seen.Finding(recent.Project, subject, summary)
	name := phase.CandidateName(recent.Project, subject)
	sessions := slices.Sorted(maps.Keys(seen.Sessions))
	finding.Causes = causes
	finding.Candidate = &candidates.Entry{
		Type: t, Name: name, Description: summary, Count: seen.Count, Days: recent.Days,
		Source: seen.Evidence[0].Position.String(), Sessions: pie.Top(sessions, phase.MaxEvidence),
	}
	return finding
}

// repetitiveCalls finds a command that is run over and over, as a loop in a script would run it.
func repetitiveCalls(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	tally, programs := phase.Tally[string]{}, map[string]string{}
	for session, lane := range recent.ByAgent() {
		for _, burst := range bursts(lane, in.Config.RepetitiveCalls) {
			tally.Add(burstSubject(burst), phase.Saw(session, burst))
			programs[burstSubject(burst)] = label(burst)
		}
	}
	for subject, seen := range tally.InAtLeast(in.Config.HabitSessions) {
		summary := fmt.Sprintf("%s %s, %d or more in a row each time", text.Count(seen.Count, "call"), seen.InSessions(),
			in.Config.RepetitiveCalls)
		found = append(found, habit(recent, seen, candidates.Script, subject, summary, programs[subject]))
	}
	return found
}

// bursts returns the long runs of one command, each as its first step with the number of calls that worked.
func bursts(lane []source.Step, atLeast int) (found []source.Step) {
	for len(lane) > 0 {
		burst := lane[0]
		if isEveryday(burst) {
			lane = lane[1:]
			continue
		}
		burst.Times = 0
		for name := command(burst); len(lane) > 0 && command(lane[0]) == name; lane = lane[1:] {
			if lane[0].Failed == "" {
				burst.Times += lane[0].Times
			}
		}
		if burst.Times >= max(atLeast, 2) {
			found = append(found, burst)
		}
	}
	return found
}

// command names a call with its subcommands, where a transcript tells them. One program may do many unrelated things.
func command(step source.Step) string {
	for _, c := range step.Commands() {
		if c.Program == step.Run {
			return c.Shape()
		}
	}
	return label(step)
}

func burstSubject(burst source.Step) string { return "repeated " + command(burst) + " calls" }

func hasBurst(in *phase.Input, finding phase.Finding, session *source.Session) (chance, hit bool) {
	subjects := pie.Map(bursts(session.Steps, in.Config.RepetitiveCalls), burstSubject)
	return true, slices.Contains(subjects, finding.Subject)
}

// failingCalls finds a tool or program that mostly fails, and in the same way.
// Tests and linters are there to fail, and have rules of their own.
func failingCalls(_ context.Context, in *phase.Input, recent phase.Recent) (found []phase.Finding) {
	type failure struct{ label, class string }
	failures, calls := phase.Tally[failure]{}, map[string]int{}
	for _, session := range recent.Sessions {
		for _, step := range recent.Steps(session) {
			if step.Kind == records.KindTest || step.Kind == records.KindLint || isPlumbing(step.Run) {
				continue
			}
			calls[label(step)] += step.Times
			if step.WentWrong() {
				failures.Add(failure{label(step), step.Failed}, phase.Saw(session, step))
			}
		}
	}
	for f, seen := range failures.InAtLeast(in.Config.HabitSessions) {
		if 100*seen.Count >= in.Config.FailingPercent*calls[f.label] {
			summary := fmt.Sprintf("%d of its %s failed that way, %s", seen.Count, text.Count(calls[f.label], "call"),
				seen.InSessions())
			found = append(found, habit(recent, seen, candidates.Hook, f.label+failsWith+f.class, summary, f.label))
		}
	}
	return found
}

const failsWith = " fails with "

func failsAgain(_ *phase.Input, finding phase.Finding, session *source.Session) (chance, hit bool) {
	name, class, _ := strings.Cut(finding.Subject, failsWith)
	for _, step := range session.Steps {
		if label(step) == name {
			chance, hit = true, hit || step.Failed == class
		}
	}
	// A missing program is cured by not calling it, so every session is then a chance.
	return chance || class == "command-not-found", hit
}

// label names a call by its program, or else by its tool.
func label(a source.Step) string { return cmp.Or(a.Run, a.Tool) }

// isEveryday reports whether a call is part of any piece of work, and so says nothing about a workflow.
func isEveryday(a source.Step) bool {
	if a.Run == "" {
		return !strings.HasPrefix(a.Tool, "mcp__")
	}
	if a.Kind != "" || toolcall.IsLookup(a.Run) {
		return true
	}
	return slices.Contains(toolchain, strings.TrimRight(a.Run, "0123456789.")) || isPlumbing(a.Run)
}

var (
	toolchain = strings.Fields("git hubsync bash sh zsh pwsh powershell python py pip uv node npm npx pnpm yarn bun " +
		"go cargo make ruby perl java mvn gradle dotnet")
	plumbing = strings.Fields("cd echo printf sleep true export source mkdir touch cp mv rm chmod tee xargs sudo env " +
		"timeout")
)

// isPlumbing reports whether a program mostly serves another in the same line. A step is named after it only when
// it is all there is or when it failed, so its share of failures cannot be known.
func isPlumbing(program string) bool { return slices.Contains(plumbing, program) }
