// Package backlog turns findings and candidates into work items, and sees what became of them.
package backlog

import (
	"hubsync/pipeline/internal/phase"
)

const ruleStale = "item-stale"

// Rules returns the package's rules. They go by what the others found, so they come last.
func Rules() []phase.Rule {
	return []phase.Rule{
		{Name: ruleStale, Phase: phase.Feedback, Input: datedItems, Check: staleItems, Advice: "Start it, or reject it."},
		{
			Name: "never-created", Phase: phase.Feedback, Check: starvedCandidates,
			Input: phase.Counting(waiting, "waiting candidate", "no candidate is waiting"),
		},
		{Name: "candidate-score", Phase: phase.Feedback, Input: scoredItems, Check: scores, Store: storeScores},
		{
			Name: "item-effect", Phase: phase.Feedback, Input: finishedItems, Check: effects,
			Advice: "The change did not remove the cause. Try another, or reject the item.",
		},
		{
			Name: "candidate", Phase: phase.Candidates, Input: knownCandidates, Check: readyCandidates, Store: writeLedger,
			Measure: measureCandidate,
		},
		{
			Name: "items-ignored", Phase: phase.Review, Input: enoughNights, Check: ignoredKinds,
			Advice: "Start or reject the stale items, and the threshold goes back.",
		},
	}
}
