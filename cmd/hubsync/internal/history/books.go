package history

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"hubsync/archive"
	"hubsync/internal/filter"
	"hubsync/internal/hint"
	"hubsync/internal/index"
	"hubsync/internal/project"
)

// billed is a reply with whom it is billed to.
type billed struct {
	*index.Reply
	*index.Ledger
	project string
}

// session credits a copy whose original is not at hand to the session that it names.
func (b billed) session() string { return cmp.Or(b.Origin, b.Session) }

// books are one machine's ledgers.
type books struct {
	Ledgers  []*index.Ledger `json:"ledgers"`
	Projects []string        `json:"projects"` // of each ledger, since only that machine can look at its disk
	Warnings []hint.Notice   `json:"warnings,omitempty"`
}

// booksHere filters by time alone. Which copy of a reply counts must be settled before the rest of the filter applies.
func (s *Service) booksHere(ctx context.Context, f filter.Filter) (b books, err error) {
	err = s.use(ctx, func(v *index.View) error {
		b.Ledgers = slices.DeleteFunc(v.Ledgers(), func(l *index.Ledger) bool { return !f.Overlaps(l.Start, l.End) })
		b.Warnings = s.skipped(v, func(id string) bool {
			return slices.ContainsFunc(b.Ledgers, func(l *index.Ledger) bool { return l.Session == id })
		})
		return nil
	})
	gate := s.gate()
	for _, l := range b.Ledgers {
		where := project.Session{Machine: l.Machine, Dir: l.Dir, Remote: l.Remote, Recorded: l.Recorded}
		b.Projects = append(b.Projects, gate.Place(where).Name)
	}
	return b, err
}

// replies yields each reply that passes the filter once, whichever machines have it.
func (s *Service) replies(ctx context.Context, f filter.Filter) (iter.Seq[billed], []hint.Notice, error) {
	f = s.withMachineNames(f)
	fromPrimary := alsoAsk[books](ctx, s, f.Local, question{Ledgers: &f})
	here, err := s.booksHere(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	forgotten, err := archive.Forgotten(s.hub.Env)
	if err != nil {
		return nil, nil, err
	}
	there, unasked := fromPrimary()
	var ledgers []*index.Ledger
	projects := map[*index.Ledger]string{}
	for _, b := range []books{here, there} {
		for i, l := range b.Ledgers[:min(len(b.Ledgers), len(b.Projects))] {
			if l != nil && !slices.Contains(forgotten, l.Session) {
				ledgers = append(ledgers, l)
				projects[l] = b.Projects[i]
			}
		}
	}
	return func(yield func(billed) bool) {
		var b billed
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
