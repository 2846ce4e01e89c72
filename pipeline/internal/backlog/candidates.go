package backlog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// A candidate under the threshold is forgotten once no entry has named it for this long.
const expiryDays = 365

// intake is what came of tonight's entries.
type intake struct {
	entries   int
	counts    map[string]int // of those that give no item, by the reason
	standings standings      // before the entries were added
}

// takeIn moves every entry of the candidate files into the ledger. A candidate stays in the ledger until a later
// run sees its item, so neither the daily limit nor a crash can lose it.
var takeIn = rule.Shared(func(ctx context.Context, in *rule.Input) intake {
	l := ledgerOf(ctx, in)
	if l.err != nil {
		return intake{}
	}
	entries := collect(in)
	taken := intake{len(entries), map[string]int{}, assess(in, waiting(ctx, in))}
	maps.DeleteFunc(l.byKey, func(key string, c *candidate) bool { return isCovered(in, key, c.FirstSeen) })
	for _, entry := range entries {
		switch {
		case workqueue.IsPlaceholder(entry.Name):
			taken.counts["without a name"]++
		// A count over a rolling window may include occurrences from before the item was finished.
		case isCovered(in, rule.CandidateKey(entry.Type, entry.Name), in.Days(entry.Days).Start):
			taken.counts["already filed"]++
		default:
			l.add(entry, in.Now)
		}
	}
	return taken
})

// isCovered reports whether a work item already covers a candidate. After the item is finished, only what is seen
// later counts again.
func isCovered(in *rule.Input, key string, seen time.Time) bool {
	item, found := in.ItemFor(key)
	return found && (!item.Finished() || item.Rejected() || !seen.After(ended(item)))
}

func knownCandidates(ctx context.Context, in *rule.Input) rule.Signal {
	entries := takeIn(ctx, in).entries
	return rule.Counted(max(entries, len(waiting(ctx, in))), "candidate", "no candidate file has an entry")
}

// readyCandidates proposes the candidates that are over their threshold.
func readyCandidates(ctx context.Context, in *rule.Input) (verdict rule.Verdict) {
	taken := takeIn(ctx, in)
	for _, c := range waiting(ctx, in) {
		switch {
		case isReady(in, c, taken.standings[string(c.Type)].Adjustment):
			verdict.Add(proposal(in, c))
		case c.LastSeen.Before(in.Days(expiryDays).Start):
			delete(ledgerOf(ctx, in).byKey, c.key())
			taken.counts["forgotten after a year"]++
		default:
			taken.counts["below the threshold"]++
		}
	}
	var notes []string
	for reason, count := range rule.InOrder(taken.counts) {
		notes = append(notes, fmt.Sprintf("%s: %d", reason, count))
	}
	verdict.Note = strings.Join(notes, "; ")
	return verdict
}

// collect empties the six files, and adds what this run's phases propose.
func collect(in *rule.Input) []workqueue.Candidate {
	var entries []workqueue.Candidate
	for _, t := range workqueue.CandidateTypes() {
		raw, err := in.Edits.Read(t.Path())
		if err != nil {
			in.Unreadable(t.Path(), err)
			continue
		}
		file := workqueue.ReadCandidates(t, raw)
		in.Damaged(file.Damage...)
		if i := slices.IndexFunc(file.Other, func(block workqueue.CandidateBlock) bool { return block.Entry }); i >= 0 {
			in.Warn(hint.Notice{
				Message: fmt.Sprintf("%s has entries that the pipeline does not act on, such as %q; they stay in the file",
					t.Path(), text.Cut(text.Line(file.Other[i].Text), 60)),
				Next: "review them, then reword or delete them",
			})
		}
		if len(file.Entries) > 0 || len(file.Damage) > 0 {
			entries = append(entries, file.Entries...)
			in.Edits.Write(t.Path(), file.Reset(in.Now))
		}
	}
	for _, outcome := range in.Earlier {
		entries = append(entries, outcome.Candidates...)
	}
	return pie.Map(entries, func(entry workqueue.Candidate) workqueue.Candidate { return entry.Redacted(in.Clean) })
}

// RecordCandidates writes what the phases proposed to the candidate files, and replaces entries of the same name.
// People can read them there, and the next run picks up those that were proposed after this run chose its items.
func RecordCandidates(in *rule.Input) {
	var proposed []workqueue.Candidate
	for _, outcome := range in.Earlier {
		if outcome.Phase != rule.Candidates {
			proposed = append(proposed, outcome.Candidates...)
		}
	}
	typeOf := func(entry workqueue.Candidate) workqueue.CandidateType { return entry.Type }
	for t, entries := range pie.GroupBy(proposed, typeOf) {
		raw, err := in.Edits.Read(t.Path())
		if err != nil {
			in.Unreadable(t.Path(), err)
			continue
		}
		in.Edits.Write(t.Path(), workqueue.AppendCandidates(t, raw, entries, in.Now))
	}
}
