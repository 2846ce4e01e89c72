package friction

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// inProject is a name as one project uses it.
type inProject struct{ project, name string }

// sighting is something that happened in a session: a call, a hook's run, an approval or a prompt.
type sighting struct {
	phase.Sighting
	session *session
}

func (s *session) saw(at time.Time, times int, place records.Position) sighting {
	evidence := phase.Evidence{Position: place, Machine: s.Machine}
	return sighting{phase.Sighting{Session: s.ID, Time: at, Times: times, Evidence: evidence}, s}
}

func (c call) sighting() sighting { return c.session.saw(c.Time(), int(c.Times), c.Source()) }

// tally is how often something was seen, and where.
type tally struct {
	phase.Seen
	projects []string // the one with most sessions first
	machines []string // sorted
}

func tallyOf(sightings []sighting) (t tally) {
	sessions, machines := map[string]int{}, map[string]bool{}
	for _, s := range sightings {
		if _, known := t.Sessions[s.Session]; !known {
			sessions[s.session.Project]++
			machines[s.Machine] = true
		}
		t.Add(s.Sighting)
	}
	// Of clones, the original has the shorter name.
	t.projects = slices.SortedFunc(maps.Keys(sessions), func(a, b string) int {
		return cmp.Or(sessions[b]-sessions[a], len(a)-len(b), cmp.Compare(a, b))
	})
	t.machines = slices.Sorted(maps.Keys(machines))
	return t
}

// sessionsOf counts the sessions that made some calls.
func sessionsOf(calls []call) int {
	return len(phase.Distinct(calls, func(c call) *session { return c.session }))
}

// finding completes a finding with its project, and with its machines if the project has others too.
func (h *history) finding(t tally, subject, summary string) phase.Finding {
	if len(t.projects) > 1 {
		summary += ", counting those in " + text.List(t.projects[1:], phase.MaxEvidence)
	}
	f := t.Finding(t.projects[0], subject, summary+"; last on "+t.Last.UTC().Format(time.DateOnly))
	if slices.ContainsFunc(h.recent, func(s *session) bool {
		return slices.Contains(t.projects, s.Project) && s.Machine != "" && !slices.Contains(t.machines, s.Machine)
	}) {
		f.Machines = t.machines
	}
	return f
}

// proposal asks for an item, which is more urgent the more sessions the problem has met.
func proposal(title string, sessions int, acceptance string) *phase.Proposal {
	const manySessions = 10
	item := &phase.Proposal{
		Title: text.Cut(strings.ReplaceAll(title, "`", ""), phase.MaxTitle), Priority: phase.Medium,
		Acceptance: []string{acceptance},
	}
	if sessions >= manySessions {
		item.Priority = phase.High
	}
	return item
}
