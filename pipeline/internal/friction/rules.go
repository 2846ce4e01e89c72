// Package friction finds what gets in the way of sessions again and again, and what to do about it:
// mistakes, missing preparations, slow or failing hooks, refusals and approvals.
// What a session can act on is kept as a lesson, which the hook tells later sessions.
package friction

import (
	"context"
	"slices"

	"github.com/elliotchance/pie/v2"

	"hubsync/pipeline/internal/phase"
)

const (
	ruleMistake     = "repeated-mistake"
	ruleRunFirst    = "run-first"
	ruleSlowHook    = "slow-hook"
	ruleFailingHook = "failing-hook"
	ruleRefusal     = "repeated-refusal"
	ruleApproval    = "repeated-approval"
)

const (
	// windowDays is the time in which something has to recur.
	windowDays = 30
	// minSessions is how many sessions make a pattern, and minCures how many must show that a remedy works.
	minSessions = 3
	minCures    = 2
)

// Rules returns the rules whose findings may be published.
func Rules() []phase.Rule {
	return []phase.Rule{
		{Name: ruleRefusal, Phase: phase.Insights, Input: withCommands, Check: taught(ruleRefusal), Measure: measureLesson},
		{Name: ruleApproval, Phase: phase.Insights, Input: withApprovals, Check: approvals, Measure: measureApproval},
		{Name: ruleSlowHook, Phase: phase.Insights, Input: withCommands, Check: slowHooks, Measure: measureSlowHook},
		{Name: ruleFailingHook, Phase: phase.Insights, Input: withHooks, Check: failingHooks, Measure: measureFailingHook},
		{Name: ruleMistake, Phase: phase.Knowledge, Input: withCommands, Check: taught(ruleMistake), Measure: measureLesson},
		{
			Name: ruleRunFirst, Phase: phase.Knowledge, Input: withCommands, Check: taught(ruleRunFirst),
			Measure: measureLesson, Store: keepLessons,
		},
	}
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
	func(s *session) bool { return s.transcribed })

// sessionsThat makes the Input of a rule that can use only some of the recent sessions.
func sessionsThat(whyNone string, fit func(*session) bool) func(context.Context, *phase.Input) phase.Signal {
	return func(ctx context.Context, in *phase.Input) phase.Signal {
		return phase.Counted(len(pie.Filter(historyOf(ctx, in).recent, fit)), "session", whyNone)
	}
}
