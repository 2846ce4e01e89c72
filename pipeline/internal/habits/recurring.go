package habits

import (
	"context"
	"path"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

var recurringRules = []rule.Rule{{
	Name: "lint-recurring", Phase: rule.Candidates, Input: typedCorrections, Check: lint,
	Advice:  "Run the linter before each commit or after each edit, or correct its config.",
	Measure: measureLint,
}, {
	Name: "architecture-recurring", Phase: rule.Candidates, Input: typedCorrections, Check: architecture,
	Advice:  "Add a hook or a check that stops this before it is committed.",
	Measure: measureCorrections(violation),
}}

func lastWeeks(in *rule.Input) rule.Window { return in.Days(7 * in.Config.RecurringWeeks) }

func typedCorrections(_ context.Context, in *rule.Input) rule.Signal {
	tells := func(c *records.Correction) bool { return isTyped(c) || c.ErrorClass != "" }
	typed := pie.Filter(CorrectionsIn(in.Corrections, lastWeeks(in)), tells)
	return rule.Counted(len(typed), "typed correction", "no recent correction has a type or error text")
}

func everyWeek(in *rule.Input, all []*records.Correction) bool {
	return !slices.Contains(PerWeek(in, all, in.Config.RecurringWeeks), 0)
}

func lint(_ context.Context, in *rule.Input) rule.Verdict {
	failures := lintFailures(in, lastWeeks(in))
	if !everyWeek(in, failures) {
		return rule.Found()
	}
	title := "add pre-commit lint hook / fix config for lint errors"
	if kinds := clusterBy(failures, func(c *records.Correction) string { return path.Ext(c.File) }); len(kinds) > 0 {
		title += " in " + kinds[0].key + " files"
	}
	return rule.Found(recurring(in, string(records.Lint), failures, title))
}

func architecture(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	for _, fault := range clusterBy(CorrectionsIn(in.Corrections, lastWeeks(in)), violation) {
		if len(fault.records) >= in.Config.ArchitectureCount || everyWeek(in, fault.records) {
			verdict.Add(recurring(in, fault.key, fault.records, "add guardrail hook for "+fault.key))
		}
	}
	return verdict
}

func recurring(in *rule.Input, subject string, found []*records.Correction, title string) rule.Finding {
	return rule.Finding{
		Subject: subject, Count: len(found), Evidence: examples(found), Causes: []string{"corrections of " + subject},
		Summary: text.Count(len(found), "correction") + " in the last " + text.Count(in.Config.RecurringWeeks, "week"),
		Item: &rule.Proposal{
			Title: title, Priority: rule.Medium, Kind: rule.KindCodeQuality,
			Sections: []rule.Section{
				{Heading: "Files", List: commonest(5, found, fileOf)},
				{Heading: "Error patterns", List: commonest(3, found, Class)},
			},
		},
	}
}

func lintFailures(in *rule.Input, window rule.Window) []*records.Correction {
	ordinary := lintMostlyPasses(in)
	return pie.Filter(CorrectionsIn(in.Corrections, window), func(c *records.Correction) bool {
		return c.Type == records.Lint && (!ordinary || c.SessionID == "")
	})
}

func measureLint(in *rule.Input, _ rule.Finding, window rule.Window) rule.Rate {
	return in.WorkingDays(len(lintFailures(in, window)), window)
}

// lintMostlyPasses reports whether sessions run a linter as a matter of course, and it mostly passes. What it then
// catches in them is the linter doing its job, and no reason to add one.
func lintMostlyPasses(in *rule.Input) bool {
	const enoughRuns = 10
	runs, failed := 0, 0
	for _, session := range in.SessionsIn(lastWeeks(in), "") {
		for _, step := range session.Steps {
			if step.Kind == records.KindLint {
				runs += step.Times
			}
			if step.Kind == records.KindLint && step.WentWrong() {
				failed += step.Times
			}
		}
	}
	return runs >= enoughRuns && 2*failed <= runs
}
