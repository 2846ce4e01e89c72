package habits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// inProject is a name as one project uses it.
type inProject struct{ project, name string }

// sighting is something that happened in a session: a call, a hook's run or an approval.
type sighting struct {
	rule.Sighting
	session *source.Session
}

func sightingIn(s *source.Session, at time.Time, times int, place records.Position) sighting {
	evidence := rule.Evidence{Position: place, Machine: s.Machine}
	return sighting{rule.Sighting{Session: s.ID, Time: at, Times: times, Evidence: evidence}, s}
}

// tally is how often something was seen, and where.
type tally struct {
	rule.Seen
	projects []string         // the one with most sessions first
	machines []string         // sorted
	agent    transcript.Agent // of the last session, or the zero one if that is not known
}

func tallyOf(sightings []sighting) (t tally) {
	sessions := map[string]int{} // by project
	for _, s := range sightings {
		if _, known := t.Sessions[s.Session]; !known {
			sessions[s.session.Project]++
			t.machines = append(t.machines, s.session.Machine)
		}
		t.Add(s.Sighting)
	}
	if len(sightings) > 0 {
		t.agent = *agentOf(sightings[len(sightings)-1].session)
	}
	// Of two clones, the original has the shorter name.
	t.projects = slices.SortedFunc(maps.Keys(sessions), func(a, b string) int {
		return cmp.Or(sessions[b]-sessions[a], len(a)-len(b), cmp.Compare(a, b))
	})
	slices.Sort(t.machines)
	t.machines = slices.Compact(t.machines)
	return t
}

func agentOf(s *source.Session) *transcript.Agent {
	return cmp.Or(transcript.AgentNamed(s.Agent), &transcript.Agent{})
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}

// quoted returns an error's line for the end of a summary, or "". A secret that was cut short would not be redacted.
func quoted(in *rule.Input, line string) string {
	if line == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", text.Cut(text.Line(in.Redact.Text(line)), 100))
}

// finding completes a finding with its project, and with its machines if the project has others too.
func (a *activity) finding(t tally, subject, summary string) rule.Finding {
	if len(t.projects) > 1 {
		summary += ", counting those in " + text.List(t.projects[1:], rule.MaxEvidence)
	}
	f := t.Finding(t.projects[0], subject, summary+"; last on "+t.Last.UTC().Format(time.DateOnly))
	if slices.ContainsFunc(a.recent, func(s *source.Session) bool {
		return slices.Contains(t.projects, s.Project) && s.Machine != "" && !slices.Contains(t.machines, s.Machine)
	}) {
		f.Machines = t.machines
	}
	return f
}

// proposal asks for an item, which is more urgent the more sessions the problem has met.
func proposal(title string, sessions int, acceptance string) *rule.Proposal {
	const manySessions = 10
	item := &rule.Proposal{
		Title: text.Cut(strings.ReplaceAll(title, "`", ""), rule.MaxTitle), Priority: rule.Medium,
		Acceptance: []string{acceptance},
	}
	if sessions >= manySessions {
		item.Priority = rule.High
	}
	return item
}
