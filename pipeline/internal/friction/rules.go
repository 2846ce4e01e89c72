// Package friction finds what gets in the way of sessions again and again, and what to do about it:
// mistakes, missing preparations, slow or failing hooks, refusals and approvals.
// What a session can act on is kept as a lesson, which the hook tells later sessions.
package friction

import (
	"context"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/pipeline/internal/lesson"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

const (
	ruleSlowHook    = "slow-hook"
	ruleFailingHook = "failing-hook"
	ruleApproval    = "repeated-approval"
)

// Rules returns the rules whose findings may be published.
func Rules() []phase.Rule {
	runFirst := lessonRule(lesson.RuleRunFirst, phase.Knowledge)
	runFirst.Store = keepLessons
	return []phase.Rule{
		lessonRule(lesson.RuleRefusal, phase.Insights),
		{Name: ruleApproval, Phase: phase.Insights, Input: withApprovals, Check: approvals, Measure: measureApproval},
		{Name: ruleSlowHook, Phase: phase.Insights, Input: withCommands, Check: slowHooks, Measure: measureSlowHook},
		{Name: ruleFailingHook, Phase: phase.Insights, Input: withHooks, Check: failingHooks, Measure: measureFailingHook},
		lessonRule(lesson.RuleMistake, phase.Knowledge),
		runFirst,
	}
}

// lessonRule returns a rule whose findings are lessons.
func lessonRule(name string, number int) phase.Rule {
	return phase.Rule{Name: name, Phase: number, Input: withCommands, Check: taught(name), Measure: measureLesson}
}

// PersonalRules returns the same rules for `insights`, which stores nothing.
func PersonalRules() []phase.Rule {
	rules := Rules()
	for i := range rules {
		rules[i].Store = nil
	}
	return rules
}

// BestFirst ranks findings by their sessions. A failed call counts for more than a wait.
func BestFirst(findings []phase.Finding) []phase.Finding {
	weight := func(f phase.Finding) int {
		if f.Rule == ruleSlowHook || f.Rule == ruleApproval {
			return f.Sessions
		}
		return 3 * f.Sessions
	}
	slices.SortStableFunc(phase.Ranked(findings), func(a, b phase.Finding) int { return weight(b) - weight(a) })
	return findings
}

var withCommands = sessionsThat("no transcript of the hub or a listed project",
	func(s *source.Session) bool { return s.Transcribed })

// sessionsThat makes the Input of a rule that can use only some of the recent sessions.
func sessionsThat(
	whyNone string, fit func(*source.Session) bool,
) func(context.Context, *phase.Input) phase.Signal {
	return func(ctx context.Context, in *phase.Input) phase.Signal {
		return phase.Counted(len(pie.Filter(activityOf(ctx, in).recent, fit)), "session", whyNone)
	}
}
