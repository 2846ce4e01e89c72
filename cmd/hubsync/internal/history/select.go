package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/index"
)

// Request asks for some sessions.
type Request struct {
	Query   string       `json:"query,omitempty"` // only for Search
	Mode    index.Mode   `json:"mode,omitempty"`
	Filter  index.Filter `json:"filter"`
	Without string       `json:"without,omitempty"` // the id of a session to leave out
	// OwnProject keeps the sessions of the project that the model works in. See Service.ForModel.
	OwnProject bool `json:"own_project,omitempty"`
	Offset     int  `json:"offset,omitempty"`
	Limit      int  `json:"limit,omitempty"` // 0 for all
	// Quick lets a list be made before all transcripts are read, as a search always may.
	Quick bool `json:"-"`
}

// Results are the sessions that a request asked for.
type Results struct {
	Total    int       `json:"total"` // whatever the offset and the limit
	Sessions []Session `json:"sessions"`
	// Unread is how many bytes of this machine's transcripts the results do not cover yet.
	Unread   int64         `json:"unread_bytes,omitempty"`
	Warnings []hint.Notice `json:"warnings,omitempty"`
}

// List returns sessions, newest first.
func (s *Service) List(ctx context.Context, r Request) (Results, error) {
	r.Query = ""
	if r.Quick {
		s = s.hurried(index.Hurry{})
	}
	return s.selectAll(ctx, r)
}

// Search returns the sessions that hold the query, best first. It ranks every match, however many there are.
func (s *Service) Search(ctx context.Context, r Request) (Results, error) {
	query, err := index.ParseQuery(r.Query, r.Mode)
	if err != nil {
		return Results{}, err
	}
	// A scan reads every transcript anyway.
	if len(query.Terms) > 0 {
		s = s.hurried(index.Hurry{Query: query})
	}
	return s.selectAll(ctx, r)
}

// selection is one machine's answer to a request.
type selection struct {
	Best     []candidate   `json:"best"` // up to the request's offset and limit
	IDs      []string      `json:"ids"`  // of all that match
	Warnings []hint.Notice `json:"warnings,omitempty"`

	unread int64
}

// candidate is a session with what it takes to rank it, and to choose between two machines' copies.
type candidate struct {
	Session
	Score   float64   `json:"score"`
	Written time.Time `json:"written"`
	// Fetched says that the best copy is one that was fetched to be resumed.
	Fetched bool `json:"fetched,omitempty"`
	// These are not masked: masking is only for display.
	StartDir string `json:"start_dir,omitempty"`
	MovedTo  string `json:"moved_to,omitempty"`
}

func (s *Service) candidate(gate access, found *index.Session) candidate {
	return candidate{
		Session: s.describe(gate, found), Written: found.Written, Fetched: found.Files[0].Fetched,
		StartDir: found.Dir, MovedTo: found.MovedTo,
	}
}

func (s *Service) selectAll(ctx context.Context, r Request) (Results, error) {
	r.Filter = s.withMachineNames(r.Filter)
	fromPrimary := alsoAsk[selection](ctx, s, r.Filter.Local, question{Select: &r})
	here, err := s.selectHere(ctx, r)
	if err != nil {
		return Results{}, err
	}
	there, unasked := fromPrimary()
	if err := s.dropHidden(&there); err != nil {
		return Results{}, err
	}

	best := joinCandidates(here.Best, there.Best)
	slices.SortFunc(best, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), b.End.Compare(a.End), cmp.Compare(a.ID, b.ID))
	})
	results := Results{
		Total:    len(here.IDs),
		Sessions: []Session{},
		Unread:   here.unread,
		Warnings: slices.Concat(here.Warnings, s.fromPrimary(there.Warnings), unasked),
	}
	if len(there.IDs) > 0 {
		results.Total = len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(here.IDs, there.IDs)))))
	}
	best = upToLimit(best, r)
	for _, c := range best[min(max(r.Offset, 0), len(best)):] {
		results.Sessions = append(results.Sessions, c.Session)
	}
	return results, ctx.Err()
}

// dropHidden takes out of the primary's answer what is forgotten or excluded here, which it may not know yet.
func (s *Service) dropHidden(there *selection) error {
	set, err := project.ReadForgotten(s.hub.Env)
	gate, hidden := s.access(), map[string]bool{}
	there.Best = slices.DeleteFunc(there.Best, func(c candidate) bool {
		hidden[c.ID] = gate.hides(c)
		return hidden[c.ID]
	})
	there.IDs = slices.DeleteFunc(there.IDs, func(id string) bool { return hidden[id] || set.Has(id) })
	return err
}

// withMachineNames lets a filter name a machine by any of its aliases.
func (s *Service) withMachineNames(f index.Filter) index.Filter {
	typed := f.Machines
	for _, name := range typed {
		machine, _ := s.hub.Config.Lookup(name)
		f.Machines = append(slices.Clip(f.Machines), machine.Name)
	}
	return f
}

// joinCandidates keeps, of a session that both have, the copy that goes on longer, or else the original.
func joinCandidates(here, there []candidate) []candidate {
	at := map[string]int{}
	for i, c := range here {
		at[c.ID] = i
	}
	for _, c := range there {
		c.OnPrimary, c.Folder = true, cmp.Or(c.MovedTo, c.StartDir, c.Dir)
		i, both := at[c.ID]
		switch {
		case !both:
			here = append(here, c)
		case c.End.After(here[i].End):
			here[i] = c
		case c.End.Equal(here[i].End) && here[i].Fetched:
			here[i] = c
		case c.End.Equal(here[i].End) && c.Machine != here[i].Machine && c.Written.Before(here[i].Written):
			here[i] = c
		}
	}
	return here
}

func upToLimit[T any](ranked []T, r Request) []T {
	if r.Limit > 0 && r.Limit < len(ranked)-max(r.Offset, 0) {
		return ranked[:max(r.Offset, 0)+r.Limit]
	}
	return ranked
}

func (s *Service) selectHere(ctx context.Context, r Request) (found selection, err error) {
	var query index.Query
	if r.Query != "" {
		query, err = index.ParseQuery(r.Query, r.Mode)
		if err != nil {
			return found, err
		}
	}
	gate := s.access()
	scans := r.Query != "" && len(query.Terms) == 0
	var matches []*index.Match
	var names *project.Names
	inTime := map[string][]sighting{} // of the sessions that outlast the filter's time
	err = s.use(ctx, func(v *index.View) error {
		names, found.unread = gate.Names(v.Places()), v.Unread
		matches = slices.DeleteFunc(v.Search(query), func(m *index.Match) bool { return !r.allows(gate, names, m.Session) })
		if r.Query != "" {
			matches = slices.DeleteFunc(matches, func(m *index.Match) bool {
				if !outlasts(m.Session, r.Filter) || m.Named && query.Match(m.Title).Quality >= 1 {
					return false
				}
				inTime[m.ID] = sightingsWithin(ctx, m.Session, query, r)
				return inTime[m.ID] == nil
			})
		}
		sortMatches(matches)
		shown := upToLimit(matches, r)
		for _, match := range shown {
			v.Locate(match)
		}
		found.Warnings = s.skipped(v, func(id string) bool {
			return slices.ContainsFunc(shown, func(m *index.Match) bool { return m.ID == id })
		})
		return nil
	})
	if found.unread > 0 {
		found.Warnings = append(found.Warnings, s.readLater(found.unread))
	}
	// A scan takes long, so it runs while others can use the index.
	if err == nil && scans {
		matches, err = index.Scan(ctx, matches, query)
		sortMatches(matches)
	}
	if err != nil {
		return found, err
	}
	for _, match := range matches {
		found.IDs = append(found.IDs, match.ID)
	}
	// A long list reads better, and comes sooner, with one hit for each session.
	const fewSessions = 5
	enough := 1
	if len(matches) <= fewSessions {
		enough = maxHits
	}
	found.Best, err = process.Map(ctx, upToLimit(matches, r), func(match *index.Match) candidate {
		c := s.candidate(gate, match.Session)
		c.Project, c.Score, c.Lacks = text.Line(names.Of(match.Where())), match.Score, match.Lacks
		c.Hits = s.hits(ctx, match, query, enough, inTime[match.ID])
		return c
	})
	return found, err
}

func (r Request) allows(gate access, names *project.Names, found *index.Session) bool {
	if found.ID == r.Without || !r.Filter.Overlaps(found.Start, found.End) || !gate.allows(found.Where()) {
		return false
	}
	if r.OwnProject && !gate.isOwnProject(found.Where()) {
		return false
	}
	// Finding a project looks at the disk.
	name := ""
	if len(r.Filter.Projects) > 0 {
		name = names.Of(found.Where())
	}
	return r.Filter.Allows(found.Agent, found.Machine, name)
}

func sortMatches(matches []*index.Match) {
	slices.SortFunc(matches, func(a, b *index.Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), b.End.Compare(a.End), cmp.Compare(a.ID, b.ID))
	})
}
