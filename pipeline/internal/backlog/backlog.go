// Package backlog turns findings and candidates into work items, and sees what became of them.
package backlog

import (
	"hubsync/pipeline/internal/rule"
)

const ruleStale = "item-stale"

// Rules returns the package's rules. They go by what the others found, so they come last.
func Rules() []rule.Rule {
	return []rule.Rule{
		{Name: ruleStale, Phase: rule.Feedback, Input: datedItems, Check: staleItems, Advice: "Start it, or reject it."},
		{
			Name: "never-created", Phase: rule.Feedback, Check: starvedCandidates,
			Input: rule.Counting(waiting, "waiting candidate", "no candidate is waiting"),
		},
		{Name: "candidate-score", Phase: rule.Feedback, Input: scoredItems, Check: scores, Store: storeScores},
		{
			Name: "item-effect", Phase: rule.Feedback, Input: finishedItems, Check: effects,
			Advice: "The change did not remove the cause. Try another, or reject the item.",
		},
		{
			Name: "candidate", Phase: rule.Candidates, Input: knownCandidates, Check: readyCandidates, Store: writeLedger,
			Measure: measureCandidate,
		},
		{
			Name: "items-ignored", Phase: rule.Review, Input: enoughNights, Check: ignoredKinds,
			Advice: "Start or reject the stale items, and the threshold goes back.",
		},
	}
}
