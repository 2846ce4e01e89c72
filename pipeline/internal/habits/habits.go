// Package habits holds the rules that read how people and their agents work: sessions, corrections,
// commits, and whatever gets in the way again and again.
package habits

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// SessionRules returns the rules that read what sessions did: how they went, and what they keep doing by hand.
func SessionRules() []rule.Rule {
	return slices.Concat(qualityRules, figureRules, summaryRules, habitRules, auditRules)
}

// Reading, editing, testing and committing are what every session does. These rules look past them, or the queue
// would fill with the obvious.
var habitRules = []rule.Rule{{
	Name: "failing-call", Phase: rule.Candidates, Input: rule.Sessions, Check: rule.EachProject(failingCalls),
	Advice:  "Remove the cause, tell sessions what to use instead, or have a hook check for it before the call.",
	Measure: rule.BySession(failsAgain), Decides: true,
}, {
	Name: "repetitive-call", Phase: rule.Candidates, Input: rule.Sessions, Check: rule.EachProject(repetitiveCalls),
	Advice:  "Write a script that does the whole batch in one call.",
	Measure: rule.BySession(hasBurst), Decides: true,
}, {
	Name: "recurring-sequence", Phase: rule.Candidates, Input: rule.Sessions,
	Check:   rule.EachProject(recurringSequences),
	Advice:  "Write a script that runs these steps.",
	Measure: rule.BySession(doneByHand), Decides: true,
}}

// habit returns the finding of something seen in several sessions, as a candidate of some type.
func habit(
	recent rule.Recent, seen *rule.Seen, t workqueue.CandidateType, subject, summary string, causes ...string,
) rule.Finding {
	finding := seen.Finding(recent.Project, subject, summary)
	name := rule.CandidateName(recent.Project, subject)
	sessions := slices.Sorted(maps.Keys(seen.Sessions))
	finding.Causes = causes
	finding.Candidate = &workqueue.Candidate{
		Type: t, Name: name, Description: summary, Count: seen.Count, Days: recent.Days,
		Source: seen.Evidence[0].Position.String(), Sessions: pie.Top(sessions, rule.MaxEvidence),
	}
	return finding
}

// repetitiveCalls finds a command that is run over and over, as a loop in a script would run it.
func repetitiveCalls(_ context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	tally, programs := rule.Tally[string]{}, map[string]string{}
	for session, lane := range recent.ByAgent() {
		for _, burst := range bursts(lane, in.Config.RepetitiveCalls) {
			tally.Add(burstSubject(burst), rule.Saw(session, burst))
			programs[burstSubject(burst)] = label(burst)
		}
	}
	for subject, seen := range tally.InAtLeast(in.Config.HabitSessions) {
		summary := fmt.Sprintf("%s %s, %d or more in a row each time", text.Count(seen.Count, "call"), seen.InSessions(),
			in.Config.RepetitiveCalls)
		found = append(found, habit(recent, seen, workqueue.ScriptCandidate, subject, summary, programs[subject]))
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

func hasBurst(in *rule.Input, finding rule.Finding, session *source.Session) (chance, hit bool) {
	subjects := pie.Map(bursts(session.Steps, in.Config.RepetitiveCalls), burstSubject)
	return true, slices.Contains(subjects, finding.Subject)
}

// failingCalls finds a tool or program that mostly fails, and in the same way.
// Tests and linters are there to fail, and have rules of their own.
func failingCalls(_ context.Context, in *rule.Input, recent rule.Recent) (found []rule.Finding) {
	type failure struct{ label, class string }
	failures, calls := rule.Tally[failure]{}, map[string]int{}
	for _, session := range recent.Sessions {
		for _, step := range recent.Steps(session) {
			if step.Kind == records.KindTest || step.Kind == records.KindLint || isPlumbing(step.Run) {
				continue
			}
			calls[label(step)] += step.Times
			// A known mistake is left to its lesson, which also knows when it is over.
			if step.WentWrong() && !step.IsExplained() {
				failures.Add(failure{label(step), step.Failed}, rule.Saw(session, step))
			}
		}
	}
	for f, seen := range failures.InAtLeast(in.Config.HabitSessions) {
		if 100*seen.Count >= in.Config.FailingPercent*calls[f.label] && !hasReleasedItem(in, recent.Project, f.label) {
			summary := fmt.Sprintf("%d of its %s failed that way, %s", seen.Count, text.Count(calls[f.label], "call"),
				seen.InSessions())
			found = append(found, habit(recent, seen, workqueue.HookCandidate, f.label+failsWith+f.class, summary, f.label))
		}
	}
	return found
}

const failsWith = " fails with "

func failsAgain(_ *rule.Input, finding rule.Finding, session *source.Session) (chance, hit bool) {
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
