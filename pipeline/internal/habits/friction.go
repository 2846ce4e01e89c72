package habits

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// This file finds what gets in the way of sessions again and again, and what to do about it: mistakes, missing
// preparations, slow or failing hooks, refusals and approvals. What a session can act on is a lesson, which comes
// from the same learner as those that the hook tells.

const (
	ruleMistake     = "repeated-mistake"
	ruleRunFirst    = "run-first"
	ruleRefusal     = "repeated-refusal"
	ruleSlowHook    = "slow-hook"
	ruleFailingHook = "failing-hook"
	ruleApproval    = "repeated-approval"
)

// FrictionRules returns the rules of `insights`, which the nightly applies too.
func FrictionRules() []rule.Rule {
	return []rule.Rule{
		lessonRule(ruleRefusal, rule.Insights),
		{Name: ruleApproval, Phase: rule.Insights, Input: withApprovals, Check: approvals, Measure: measureApproval},
		{Name: ruleSlowHook, Phase: rule.Insights, Input: withCommands, Check: slowHooks, Measure: measureSlowHook},
		{Name: ruleFailingHook, Phase: rule.Insights, Input: withHooks, Check: failingHooks, Measure: measureFailingHook},
		lessonRule(ruleMistake, rule.Knowledge),
		lessonRule(ruleRunFirst, rule.Knowledge),
	}
}

// lessonRule returns a rule whose findings are lessons.
func lessonRule(name string, number int) rule.Rule {
	return rule.Rule{Name: name, Phase: number, Input: withCommands, Check: taught(name), Measure: measureLesson}
}

// BestFirst ranks findings by what they cost, and then by their sessions.
func BestFirst(findings []rule.Finding) []rule.Finding {
	byWeight := func(a, b rule.Finding) int { return cmp.Compare(b.Weight(), a.Weight()) }
	slices.SortStableFunc(rule.Ranked(findings), byWeight)
	return findings
}

var withCommands = sessionsThat("no transcript of the hub or a listed project",
	func(s *source.Session) bool { return s.Transcribed })

// sessionsThat makes the Input of a rule that can use only some of the recent sessions.
func sessionsThat(
	whyNone string, fit func(*source.Session) bool,
) func(context.Context, *rule.Input) rule.Signal {
	return func(ctx context.Context, in *rule.Input) rule.Signal {
		return rule.Counted(len(pie.Filter(activityOf(ctx, in).recent, fit)), "session", whyNone)
	}
}

const (
	// recurrenceDays is the time in which something has to recur.
	recurrenceDays = 30
	// minSessions is how many sessions make a pattern.
	minSessions = 3
)

// activity is the sessions of a run, and the window in which these rules look at them.
type activity struct {
	all    []*source.Session // oldest first
	recent []*source.Session // those active in the window
	byID   map[string]*source.Session
	window rule.Window
}

var activityOf = rule.Shared(func(_ context.Context, in *rule.Input) *activity {
	a := &activity{window: in.Days(recurrenceDays)}
	if in.AllHistory {
		a.window.Start = time.Time{}
	}
	if in.Activity != nil {
		a.all, a.recent = in.Activity.Sessions, in.Activity.Since(a.window.Start)
	}
	a.byID = map[string]*source.Session{}
	for _, s := range a.all {
		a.byID[s.ID] = s
	}
	return a
})
