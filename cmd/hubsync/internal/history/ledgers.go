package history

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// billedReply is a reply with the session and the project that it counts for.
type billedReply struct {
	*index.Reply
	*index.Ledger
	project string
}

// session credits a copy whose original is not at hand to the session that it names.
func (b billedReply) session() string { return cmp.Or(b.Origin, b.Session) }

// machineLedgers are one machine's ledgers.
type machineLedgers struct {
	Ledgers  []*index.Ledger `json:"ledgers"`
	Projects []string        `json:"projects"` // of each ledger, since only that machine can look at its disk
	Warnings []hint.Notice   `json:"warnings,omitempty"`
}

// ledgersHere filters by time alone, since Replies must choose among the copies of a reply before the rest applies.
// Figures are no text, so the user of this machine is also told what excluded sessions cost.
func (s *Service) ledgersHere(ctx context.Context, f index.Filter) (b machineLedgers, err error) {
	gate := s.access()
	var names *project.Names
	err = s.use(ctx, func(v *index.View) error {
		all := v.Ledgers()
		names = gate.Names(placesOf(all))
		b.Ledgers = slices.DeleteFunc(all, func(l *index.Ledger) bool {
			return !matters(l, f) || s.audience != (audience{}) && !gate.allows(l.Where())
		})
		b.Warnings = s.skipped(v, func(id string) bool {
			return slices.ContainsFunc(b.Ledgers, func(l *index.Ledger) bool { return l.Session == id })
		})
		return nil
	})
	for _, l := range b.Ledgers {
		b.Projects = append(b.Projects, names.Of(l.Where()))
	}
	return b, err
}

// placesOf returns where sessions started. Unlike the index, the ledgers still know that of expired ones.
func placesOf(ledgers []*index.Ledger) []project.Session {
	places := map[project.Session]bool{}
	for _, l := range ledgers {
		if l.Dir != "" {
			places[project.Session{Machine: l.Machine, Dir: l.Dir, Remote: l.Remote}] = true
		}
	}
	return slices.Collect(maps.Keys(places))
}

// matters reports whether a ledger bears on the filter's time. An older fork of Codex repeats its parent's replies
// under new times, and only the parent's ledger shows that they were made before.
func matters(l *index.Ledger, f index.Filter) bool {
	if l.Agent == transcript.Codex.Name {
		f.Since = time.Time{}
	}
	return f.Overlaps(l.Start, l.End)
}

// replies yields each reply that passes the filter once, whichever machines have it.
func (s *Service) replies(ctx context.Context, f index.Filter) (iter.Seq[billedReply], []hint.Notice, error) {
	f = s.withMachineNames(f)
	fromPrimary := alsoAsk[machineLedgers](ctx, s, f.Local, question{Ledgers: &f})
	here, err := s.ledgersHere(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	set, err := project.ReadForgotten(s.hub.Env)
	if err != nil {
		return nil, nil, err
	}
	there, unasked := fromPrimary()
	var ledgers []*index.Ledger
	projects := map[*index.Ledger]string{}
	for _, b := range []machineLedgers{here, there} {
		for i, l := range b.Ledgers[:min(len(b.Ledgers), len(b.Projects))] {
			if l != nil && !set.Has(l.Session) {
				ledgers = append(ledgers, l)
				projects[l] = b.Projects[i]
			}
		}
	}
	return func(yield func(billedReply) bool) {
		var b billedReply
		allowed := false
		for ledger, reply := range index.Replies(ledgers) {
			if ledger != b.Ledger {
				b.Ledger, b.project = ledger, projects[ledger]
				allowed = f.Allows(ledger.Agent, ledger.Machine, b.project)
			}
			b.Reply = reply
			if allowed && f.Overlaps(reply.Time, reply.Time) && !yield(b) {
				return
			}
		}
	}, slices.Concat(here.Warnings, s.fromPrimary(there.Warnings), unasked), nil
}
