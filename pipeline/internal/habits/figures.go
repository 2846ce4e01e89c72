package habits

import (
	"context"
	"fmt"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

var figureRules = []rule.Rule{
	{Name: "skill-use", Phase: rule.Insights, Input: rule.Sessions, Check: skillUse},
	{Name: "tool-patterns", Phase: rule.Insights, Input: rule.Sessions, Check: toolPatterns},
	{Name: "outcomes", Phase: rule.Insights, Input: rule.Sessions, Check: outcomes},
	{Name: "engineering-audit", Phase: rule.Insights, Input: rule.Sessions, Check: auditKeywords},
	{Name: "data-provenance", Phase: rule.Insights, Input: rule.Sessions, Check: provenanceKeywords},
}

var (
	skillUse           = countNames("skill", "used in %s", func(s *source.Session) []string { return s.Skills })
	auditKeywords      = countNames("keyword", "came up in %s", func(s *source.Session) []string { return s.Audit })
	provenanceKeywords = countNames("keyword", "came up in %s", func(s *source.Session) []string { return s.Provenance })
)

// countNames makes a Check that counts the sessions which list each name.
func countNames(noun, summary string, names func(*source.Session) []string) rule.Check {
	return func(_ context.Context, in *rule.Input) rule.Verdict {
		sessions := in.Recent().Sessions
		counts, listing := map[string]int{}, 0
		for _, s := range sessions {
			listing += min(len(names(s)), 1)
			for _, name := range names(s) {
				counts[name]++
			}
		}
		looked := fmt.Sprintf("%s in %d of %s", text.Count(len(counts), noun), listing, text.Count(len(sessions), "session"))
		return rule.Verdict{Findings: rule.Top(counts, summary, "session"), Looked: looked}
	}
}

// toolPatterns counts each three tools in a row, a repeated tool being one.
func toolPatterns(_ context.Context, in *rule.Input) rule.Verdict {
	triples := map[[3]string]int{}
	for _, lane := range in.Recent().ByAgent() {
		var last [3]string
		for _, step := range lane {
			if step.Tool != last[2] {
				last = [3]string{last[1], last[2], step.Tool}
				triples[last]++
			}
		}
	}
	repeated := map[string]int{}
	for tools, count := range triples {
		if count > 1 && tools[0] != "" {
			repeated[strings.Join(tools[:], "→")] = count
		}
	}
	looked := text.Count(len(repeated), "repeated sequence")
	return rule.Verdict{Findings: rule.Top(repeated, "came %s", "time"), Looked: looked}
}

func outcomes(_ context.Context, in *rule.Input) rule.Verdict {
	recent := in.Recent()
	calls, failures := 0, 0
	classes, items, committed := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, s := range recent.Sessions {
		calls += s.Calls
		failures += s.Failures
		for _, step := range s.Steps {
			if toolcall.IsFailure(step.Failed) {
				classes[step.Failed] += step.Times
			}
		}
		for _, work := range s.Work {
			items[workqueue.CanonicalID(work.ID)] = true
			if work.Committed {
				committed[workqueue.CanonicalID(work.ID)] = true
			}
		}
	}
	verdict := rule.Verdict{
		Findings: rule.Top(classes, "ended %s", "call"),
		Looked:   fmt.Sprintf("%s, %d failed", text.Count(calls, "call"), failures),
		Note:     text.Count(len(recent.Sessions)+recent.Bare, "session"),
	}
	if len(items) > 0 {
		verdict.Looked += fmt.Sprintf("; %d of %s reached a commit", len(committed), text.Count(len(items), "work item"))
	}
	if recent.Bare > 0 {
		verdict.Note += fmt.Sprintf(", %d with tool calls on record", len(recent.Sessions))
	}
	return verdict
}
