// Package planning reviews ensemble planning: phase 1's four rules about it,
// and the loop that turns its results into candidates for better prompts.
package planning

import (
	"context"
	"slices"

	"hubsync/internal/hint"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/phase"
)

const (
	maxEvidence = 5
	noRuns      = "no ensemble results this week"
)

// review is the input and the result that all the rules share.
type review struct {
	in    *phase.Input
	out   *phase.Result
	items map[string]workqueue.Item
	runs  []run // oldest first
	week  []run // the last of each item that was planned this week
}

// Review is the planning part of phase 1.
func Review(ctx context.Context, in *phase.Input, out *phase.Result) error {
	r := review{in: in, out: out, items: itemsByID(in.Items)}
	var err error
	r.runs, err = updateHistory(in, r.items)
	if err != nil {
		// Without its dates every result would pass for tonight's, so the rules go without.
		in.Warn(hint.NoticeOf(err))
	}
	r.week = itemsIn(r.runs, in.Week(0))

	carriedOut := r.carriedOut(ctx)
	r.ensembleSkipped(carriedOut)
	r.lowConsensus(carriedOut)
	r.splitUnresolved(carriedOut)
	r.providerDegraded()

	r.consensus()
	r.splits()
	r.timeouts()
	r.stances()
	r.scopeCreep()
	r.drift()
	return nil
}

// newest returns the last few facts of a list that is oldest first.
func newest(facts []phase.Evidence) []phase.Evidence { return facts[max(0, len(facts)-maxEvidence):] }

func where(runs []run, keep func(run) bool) []run {
	return slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !keep(r) })
}
