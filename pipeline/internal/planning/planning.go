// Package planning reviews ensemble planning, in which several agents each draft a plan from a stance of their own,
// such as careful or simple, and one more merges the drafts into a synthesis.
package planning

import (
	"context"
	"slices"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// Rules returns the package's rules.
func Rules() []rule.Rule { return slices.Concat(itemRules, promptRules) }

const noRuns = "no ensemble results this week"

// review is what the rules read.
type review struct {
	in         *rule.Input
	items      map[string]workqueue.Item
	runs       []run            // oldest first
	latest     map[string]run   // by item
	week       []run            // the last of each item that was planned this week
	carriedOut []workqueue.Item // worked on or finished this week
}

var reviewOf = rule.Shared(func(ctx context.Context, in *rule.Input) *review {
	items := itemsByID(in.Items)
	runs, err := updateHistory(in, items)
	if err != nil {
		// Without the stored dates every result would look like tonight's, so the rules get no runs.
		in.Warn(hint.NoticeOf(err))
	}
	r := &review{in: in, items: items, runs: runs, latest: latestByItem(runs), week: itemsIn(runs, in.Week(0))}
	r.carriedOut = r.workedOn(ctx)
	return r
})

// counting makes a rule's Input of what a review has for it.
func counting[T any](list func(*review) []T, noun, whyNone string) func(context.Context, *rule.Input) rule.Signal {
	return rule.Counting(func(ctx context.Context, in *rule.Input) []T { return list(reviewOf(ctx, in)) }, noun, whyNone)
}

// checking makes a rule's Check of a function of a review.
func checking(check func(*review) rule.Verdict) rule.Check {
	return func(ctx context.Context, in *rule.Input) rule.Verdict { return check(reviewOf(ctx, in)) }
}
