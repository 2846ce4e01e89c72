package rework

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"hubsync/internal/codefile"
	"hubsync/internal/hint"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// CodeQuality runs the three rules that read corrections.
func CodeQuality(ctx context.Context, in *phase.Input, out *phase.Result, adjustment int) {
	untested(ctx, in, out, in.Config.UntestedEdits+adjustment)
	recent := In(in.Corrections, in.Days(7*in.Config.RecurringWeeks))
	if !slices.ContainsFunc(recent,
		func(c records.Correction) bool { return Typed(c) || c.ErrorClass != "" }) {
		out.Unavailable(RuleLint, "no recent correction has a type")
		out.Unavailable(RuleArchitecture, "no recent correction has error text")
		return
	}
	lint(in, out, recent)
	architecture(in, out, recent)
}

func untested(ctx context.Context, in *phase.Input, out *phase.Result, threshold int) {
	week := Rework(in, in.Week(0))
	if len(week) == 0 {
		out.Unavailable(RuleUntested, "no corrections this week")
		return
	}
	files := By(week, func(c records.Correction) string {
		if !strings.HasSuffix(c.Tool, "Edit") || !codefile.IsSource(c.File) || isScratch(c.File) {
			return ""
		}
		return c.File
	})
	out.Checked(RuleUntested, "%s", text.Count(len(files), "source file"))
	files = slices.DeleteFunc(files, func(file Tally) bool { return len(file.Records) < threshold })
	if len(files) == 0 {
		return
	}
	tested := testedModules(ctx, in)
	for _, file := range files {
		if tested[codefile.Module(file.Key)] {
			continue
		}
		out.AddFindings(phase.Finding{
			Rule:     RuleUntested,
			Subject:  file.Key,
			Count:    len(file.Records),
			Evidence: Examples(file.Records),
			Summary: fmt.Sprintf("corrected %s this week, and its own test was not touched",
				text.Count(len(file.Records), "time")),
			Item: &phase.Proposal{
				Key:   codefile.TestsKey(file.Key),
				Title: phase.TitleEndingIn("add tests for ", file.Key),
				Kind:  phase.KindCodeQuality,
				Acceptance: []string{
					"A test of " + path.Base(
						file.Key) + " covers what had to be corrected (or the item is rejected, if the file needs none)",
				},
			},
		})
	}
}

func isScratch(file string) bool {
	return hubpath.IsAbsolute(file) && (strings.Contains(file, "/tmp/") || strings.Contains(file, "/Temp/"))
}

// testedModules returns the modules whose test was touched this week. A test
// that was right the first time leaves no correction, so sessions and commits count too.
func testedModules(ctx context.Context, in *phase.Input) map[string]bool {
	tested := map[string]bool{}
	touch := func(files ...string) {
		for _, file := range files {
			if codefile.IsTest(file) {
				tested[codefile.Module(file)] = true
			}
		}
	}
	week := in.Week(0)
	for _, c := range In(in.Corrections, week) {
		touch(c.File)
	}
	if in.Activity != nil {
		for _, session := range in.Activity.Since(week.Start) {
			touch(session.Edited...)
		}
	}
	log, err := in.Commits(ctx, week)
	if err != nil && ctx.Err() == nil {
		in.Warn(hint.Notice{Message: "this week's commits were not searched for tests: " + err.Error()})
	}
	for _, commit := range log {
		touch(commit.Paths...)
	}
	return tested
}

func everyWeek(in *phase.Input, all []records.Correction) bool {
	return !slices.Contains(PerWeek(in, all, in.Config.RecurringWeeks), 0)
}

func lint(in *phase.Input, out *phase.Result, recent []records.Correction) {
	out.Checked(RuleLint, "%s", text.Count(len(recent), "correction"))
	failures := slices.DeleteFunc(slices.Clone(recent), func(c records.Correction) bool { return c.Type != records.Lint })
	if !everyWeek(in, failures) {
		return
	}
	where := "lint errors"
	if kinds := By(failures, func(c records.Correction) string { return path.Ext(c.File) }); len(kinds) > 0 {
		where += " in " + kinds[0].Key + " files"
	}
	out.AddFindings(recurring(in, RuleLint, string(records.Lint), failures,
		"add pre-commit lint hook / fix config for "+where,
		"The linter runs before each commit or after each edit, or its config is corrected"))
}

func architecture(in *phase.Input, out *phase.Result, recent []records.Correction) {
	out.Checked(RuleArchitecture, "%s", text.Count(len(recent), "correction"))
	for _, fault := range By(recent, Violation) {
		if len(fault.Records) >= in.Config.ArchitectureCount || everyWeek(in, fault.Records) {
			out.AddFindings(recurring(in, RuleArchitecture, fault.Key, fault.Records,
				"add guardrail hook for "+fault.Key, "A hook or a check stops this before it is committed"))
		}
	}
}

func recurring(
	in *phase.Input,
	rule, subject string,
	found []records.Correction,
	title, acceptance string,
) phase.Finding {
	return phase.Finding{
		Rule:     rule,
		Subject:  subject,
		Count:    len(found),
		Evidence: Examples(found),
		Summary: fmt.Sprintf("%s in the last %s", text.Count(len(found), "correction"),
			text.Count(in.Config.RecurringWeeks, "week")),
		Item: &phase.Proposal{
			Title: title, Priority: phase.Medium, Kind: phase.KindCodeQuality, Acceptance: []string{acceptance},
			Sections: []phase.Section{
				{Heading: "Files", List: Top(By(found, File), 5)},
				{Heading: "Error patterns", List: Top(By(found, Class), 3)},
			},
		},
	}
}
