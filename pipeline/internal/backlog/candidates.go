package backlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"hubsync/internal/candidates"
	"hubsync/internal/hint"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
)

// CandidatesNumber is the phase's.
const CandidatesNumber = 7

const (
	ruleCandidate = "candidate"
	// A candidate under the threshold is forgotten once no entry has named it for this long.
	expiryDays = 365
)

// Candidates moves every entry to the ledger, and proposes the candidates that are over
// their threshold. One leaves the ledger only when a later run sees its item, so
// neither the daily cap nor a crash can lose it.
func Candidates(ctx context.Context, in *phase.Input, out *phase.Result) error {
	waiting, err := ReadLedger(in)
	if err != nil {
		return err
	}
	standings, memory := Assess(in, waiting), Remember(in)
	forgetSettled(waiting, memory)
	entries := collect(in, out)
	nameless, covered := admit(in, entries, waiting, memory)

	var below, expired int
	for _, candidate := range waiting.Sorted() {
		switch {
		case isReady(in, candidate, standings[string(candidate.Type)].Adjustment):
			out.AddFindings(proposal(candidate))
		case candidate.LastSeen.Before(in.Days(expiryDays).Start):
			delete(waiting, candidate.Key())
			expired++
		default:
			below++
		}
	}
	if len(entries) == 0 && len(waiting) == 0 {
		out.Unavailable(ruleCandidate, "no candidate file has an entry")
	} else {
		out.Checked(ruleCandidate, "%s read", text.Count(len(entries), "entry"))
	}
	for _, count := range []struct {
		n     int
		label string
	}{{below, "below the threshold"}, {covered, "already filed"}, {nameless, "without a name"}, {expired, "forgotten after a year"}} {
		if count.n > 0 {
			out.Notef("%s: %d", count.label, count.n)
		}
	}
	rework.CodeQuality(ctx, in, out, standings[phase.KindCodeQuality].Adjustment)
	return waiting.Write(in)
}

// forgetSettled drops what an item stands for. Only what was seen after an item was finished counts anew.
func forgetSettled(waiting Ledger, memory Memory) {
	for key, candidate := range waiting {
		if item, found := memory.Item(key); found && !isAfter(item, candidate.FirstSeen) {
			delete(waiting, key)
		}
	}
}

func isAfter(item phase.Filed, seen time.Time) bool {
	return item.Finished() && !item.Rejected() && seen.After(Ended(item))
}

// collect empties the six files, and adds what this run's phases propose.
func collect(in *phase.Input, out *phase.Result) []candidates.Entry {
	var entries []candidates.Entry
	for _, t := range candidates.Types() {
		raw, err := phase.ReadOptional(in.Files, t.Path())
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
			in.Files.Write(t.Path(), file.Reset(in.Now))
		}
	}
	for _, outcome := range in.Earlier {
		entries = append(entries, outcome.Candidates...)
	}
	entries, out.Candidates = append(entries, out.Candidates...), nil
	return entries
}

// admit adds entries to the ledger, and counts those that it could not or need not.
func admit(
	in *phase.Input,
	entries []candidates.Entry,
	waiting Ledger,
	memory Memory,
) (nameless, covered int) {
	for _, entry := range entries {
		entry = redacted(in, entry)
		// A rolling window still reaches back before the item was finished.
		item, filed := memory.Item(Key(entry.Type, entry.Name))
		switch {
		case candidates.IsPlaceholder(entry.Name):
			nameless++
		case filed && !isAfter(item, in.Days(entry.Days).Start):
			covered++
		default:
			waiting.Add(entry, in.Now)
		}
	}
	return nameless, covered
}

func redacted(in *phase.Input, entry candidates.Entry) candidates.Entry {
	for _, field := range []*string{&entry.Name, &entry.Description, &entry.Source, &entry.Action} {
		*field = in.Redact.Text(text.Line(*field))
	}
	entry.Sessions = slices.Clone(entry.Sessions)
	for i, session := range entry.Sessions {
		entry.Sessions[i] = in.Redact.Text(session)
	}
	return entry
}

func isReady(in *phase.Input, c *Candidate, adjustment int) bool {
	switch {
	case c.Description != "" && candidates.IsPlaceholder(c.Description):
		return false
	case c.Count() > in.Config.CandidateThreshold+adjustment:
		return true
	case c.Score > 0:
		// In hundredths, since 0.7 + 0.1 is not 0.8.
		return int(100*c.Score+0.5) >= int(100*in.Config.CandidateMinScore+0.5)+10*max(0, adjustment)
	}
	return c.Rule != "" && adjustment <= 0
}

func proposal(c *Candidate) phase.Finding {
	summary := fmt.Sprintf("Occurrence count: %d", c.Count())
	if c.Score > 0 {
		summary += fmt.Sprintf("; score: %g", c.Score)
	}
	if sessions := c.SessionIDs(); len(sessions) > 0 {
		summary += "; sessions: " + text.List(sessions, 5)
	}
	if c.Source != "" {
		summary += "; source: " + c.Source
	}
	description := c.Name
	if c.Description != "" {
		description += ": " + c.Description
	}
	title := fmt.Sprintf("[%s]: %s", c.Type, c.Name)
	if full := title + " — auto-actioned from candidates"; utf8.RuneCountInString(full) <= phase.MaxTitle {
		title = full
	}
	return phase.Finding{
		Rule: ruleCandidate, Subject: c.Name, Group: string(c.Type), Count: c.Count(), Summary: summary,
		Item: &phase.Proposal{
			Key: c.Key(), Title: title, Kind: string(c.Type), From: c.Type.Path(),
			Sections: []phase.Section{
				{Heading: "Description", Text: description},
				{Heading: "Suggested action", Text: cmp.Or(c.Action, usualAction(c.Type))},
			},
			Acceptance: []string{"Candidate assessed and implemented (or closed as not worth building)"},
		},
	}
}

func usualAction(t candidates.Type) string {
	return map[candidates.Type]string{
		candidates.Skill:    "Write a skill for this manual workflow.",
		candidates.Script:   "Put these recurring commands in a script.",
		candidates.Hook:     "Add a hook that does this before or after the task.",
		candidates.MCP:      "Find or write an MCP server that closes this gap in the tools.",
		candidates.Agent:    "Define an agent type for this sub-task.",
		candidates.Planning: "Change the planning prompt or stance behind this.",
	}[t]
}

// Record writes what other phases proposed to the candidate files, in place of
// the entries of the same names. There people see them, and phase 7 finds those that came after it.
func Record(in *phase.Input) {
	proposed := map[candidates.Type][]candidates.Entry{}
	for _, outcome := range in.Earlier {
		for _, entry := range outcome.Candidates {
			proposed[entry.Type] = append(proposed[entry.Type], redacted(in, entry))
		}
	}
	for t, entries := range proposed {
		raw, err := phase.ReadOptional(in.Files, t.Path())
		if err != nil {
			in.Unreadable(t.Path(), err)
			continue
		}
		in.Files.Write(t.Path(), candidates.Append(t, raw, entries, in.Now))
	}
}
