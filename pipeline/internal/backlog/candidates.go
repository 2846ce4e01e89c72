package backlog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/candidates"
	"hubsync/internal/hint"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

var candidateRules = []phase.Rule{
	{
		Name: "candidate", Phase: phase.Candidates, Input: knownCandidates, Check: readyCandidates, Store: writeLedger,
		Measure: measureCandidate,
	},
}

// A candidate under the threshold is forgotten once no entry has named it for this long.
const expiryDays = 365

// intake is tonight's entries, and the ledger with them added.
type intake struct {
	entries           int
	nameless, covered int
	waiting           Ledger
	standings         Standings // before the entries were added
	err               error     // from reading the ledger
}

// takeIn moves every entry to the ledger. A candidate leaves that only when a later run sees its item, so neither
// the daily cap nor a crash can lose it.
var takeIn = phase.Shared(func(_ context.Context, in *phase.Input) *intake {
	waiting, err := readLedger(in)
	if err != nil {
		return &intake{err: err}
	}
	entries, filed := collect(in), indexFiled(in)
	taken := &intake{entries: len(entries), waiting: waiting, standings: assess(in, waiting)}
	forgetSettled(waiting, filed)
	taken.nameless, taken.covered = admit(in, entries, waiting, filed)
	return taken
})

func knownCandidates(ctx context.Context, in *phase.Input) phase.Signal {
	taken := takeIn(ctx, in)
	return phase.Counted(max(taken.entries, len(taken.waiting)), "candidate", "no candidate file has an entry")
}

func writeLedger(ctx context.Context, in *phase.Input) (note string, _ error) {
	taken := takeIn(ctx, in)
	if taken.err != nil {
		return "", taken.err
	}
	return "", taken.waiting.Write(in)
}

// readyCandidates proposes the candidates that are over their threshold.
func readyCandidates(ctx context.Context, in *phase.Input) (verdict phase.Verdict) {
	taken := takeIn(ctx, in)
	counts := map[string]int{"already filed": taken.covered, "without a name": taken.nameless}
	for _, candidate := range taken.waiting.Sorted() {
		switch {
		case isReady(in, candidate, taken.standings[string(candidate.Type)].Adjustment):
			verdict.Findings = append(verdict.Findings, proposal(in, candidate))
		case candidate.LastSeen.Before(in.Days(expiryDays).Start):
			delete(taken.waiting, candidate.Key())
			counts["forgotten after a year"]++
		default:
			counts["below the threshold"]++
		}
	}
	var notes []string
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		if counts[label] > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d", label, counts[label]))
		}
	}
	verdict.Note = strings.Join(notes, "; ")
	return verdict
}

// forgetSettled drops what an item stands for. Only what was seen after an item was finished counts anew.
func forgetSettled(waiting Ledger, filed filedIndex) {
	for key, candidate := range waiting {
		if item, found := filed.Item(key); found && !isAfter(item, candidate.FirstSeen) {
			delete(waiting, key)
		}
	}
}

// isAfter reports whether something was seen after an item was finished, and so may have a new one.
func isAfter(item phase.Filed, seen time.Time) bool {
	return item.Finished() && !item.Rejected() && seen.After(ended(item))
}

// collect empties the six files, and adds what this run's phases propose.
func collect(in *phase.Input) []candidates.Entry {
	var entries []candidates.Entry
	for _, t := range candidates.Types() {
		raw, err := in.Edits.Read(t.Path())
		if err != nil {
			in.Unreadable(t.Path(), err)
			continue
		}
		file := candidates.Read(t, raw)
		in.Damaged(file.Damage...)
		if i := slices.IndexFunc(file.Other, func(block candidates.Block) bool { return block.Entry }); i >= 0 {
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

	return entries
}

// admit adds entries to the ledger, and counts those that it could not or need not.
func admit(in *phase.Input, entries []candidates.Entry, waiting Ledger, filed filedIndex) (nameless, covered int) {
	for _, entry := range entries {
		entry = redacted(in, entry)
		// A rolling window still reaches back before the item was finished.
		item, found := filed.Item(phase.CandidateKey(entry.Type, entry.Name))
		switch {
		case candidates.IsPlaceholder(entry.Name):
			nameless++
		case found && !isAfter(item, in.Days(entry.Days).Start):
			covered++
		default:
			waiting.Add(entry, in.Now)
		}
	}
	return nameless, covered
}

func redacted(in *phase.Input, entry candidates.Entry) candidates.Entry {
	for _, field := range []*string{&entry.Name, &entry.Description, &entry.Source, &entry.Action} {
		*field = in.Clean(text.Line(*field))
	}
	entry.Sessions = slices.Clone(entry.Sessions)
	for i, session := range entry.Sessions {
		entry.Sessions[i] = in.Clean(session)
	}
	return entry
}

// RecordCandidates writes what other phases proposed to the candidate files, in place of
// the entries of the same names. There people see them, and the next run finds those that came too late for this one.
func RecordCandidates(in *phase.Input) {
	proposed := map[candidates.Type][]candidates.Entry{}
	for _, outcome := range in.Earlier {
		if outcome.Phase == phase.Candidates {
			continue
		}
		for _, entry := range outcome.Candidates {
			proposed[entry.Type] = append(proposed[entry.Type], redacted(in, entry))
		}
	}
	for t, entries := range proposed {
		raw, err := in.Edits.Read(t.Path())
		if err != nil {
			in.Unreadable(t.Path(), err)
			continue
		}
		in.Edits.Write(t.Path(), candidates.Append(t, raw, entries, in.Now))
	}
}
