package sessions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/candidates"
	"hubsync/internal/cores"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// rule finds one kind of habit.
type rule struct {
	name  string
	check func(context.Context, *phase.Input, phase.Recent) []habit
}

// Propose adds the candidates and code-quality items that come from sessions.
func Propose(ctx context.Context, in *phase.Input, out *phase.Result) error {
	rules := []rule{
		{"repetitive-call", repetitiveCalls},
		{"failing-call", failingCalls},
		{"recurring-sequence", recurringSequences},
		{"brittle-function", brittleFunctions},
		{"module-without-test", untestedModules},
	}
	recent := in.Recent()
	if len(recent.Sessions) == 0 {
		for _, r := range rules {
			out.Unavailable(r.name, recent.Missing())
		}
		unusedTools(in, out)
		return ctx.Err()
	}
	found, err := cores.Map(ctx, rules, func(r rule) []habit { return r.check(ctx, in, recent) })
	for i, r := range rules {
		out.Checked(r.name, "%s", text.Count(len(recent.Sessions), "session"))
		for _, h := range found[i] {
			h.report(r.name, recent, out)
		}
	}
	unusedTools(in, out)
	return err
}

// habit is something seen in several sessions. It becomes a candidate, or with an item a work item at once.
type habit struct {
	*sightings
	subject, summary string
	candidate        candidates.Type
	action           string
	item             *phase.Proposal
}

func (h habit) report(rule string, recent phase.Recent, out *phase.Result) {
	out.AddFindings(
		phase.Finding{Rule: rule, Subject: h.subject, Summary: h.summary, Count: h.count, Evidence: h.evidence, Item: h.item})
	if h.item != nil {
		return
	}
	entry := candidates.Entry{
		Type: h.candidate, Name: h.subject, Description: h.subject + ": " + h.summary, Action: h.action,
		Count: h.count, Days: recent.Days, Source: h.evidence[0].Position.String(), Rule: rule,
	}
	for _, s := range h.sessions[:min(len(h.sessions), maxEvidence)] {
		entry.Sessions = append(entry.Sessions, s.ID)
	}
	out.Propose(entry)
}

const maxEvidence = 3

// sightings counts something session by session.
type sightings struct {
	count    int
	sessions []*source.Session
	evidence []phase.Evidence // the first of each of the first sessions
}

func (s *sightings) add(session *source.Session, at records.Position, count int) {
	s.count += count
	if len(s.sessions) > 0 && s.sessions[len(s.sessions)-1] == session {
		return
	}
	s.sessions = append(s.sessions, session)
	if len(s.evidence) < maxEvidence {
		where := "session " + session.ID
		if session.Machine != "" {
			where += " on " + session.Machine
		}
		s.evidence = append(s.evidence, phase.Evidence{Position: at, Text: where})
	}
}

func (s *sightings) inSessions() string { return "in " + text.Count(len(s.sessions), "session") }

// tally holds the sightings of many things.
type tally[K comparable] map[K]*sightings

func (t tally[K]) add(key K, session *source.Session, at records.Position, count int) {
	if t[key] == nil {
		t[key] = &sightings{}
	}
	t[key].add(session, at, count)
}

// inAtLeast returns the things seen in so many sessions.
func (t tally[K]) inAtLeast(sessions int) tally[K] {
	often := maps.Clone(t)
	maps.DeleteFunc(often, func(_ K, seen *sightings) bool { return len(seen.sessions) < sessions })
	return often
}

// ranked puts the most widespread habits first.
func ranked(habits []habit) []habit {
	slices.SortFunc(habits, func(a, b habit) int {
		if order := cmp.Or(cmp.Compare(len(b.sessions), len(a.sessions)), cmp.Compare(b.count, a.count),
			strings.Compare(a.subject, b.subject)); order != 0 {
			return order
		}
		return strings.Compare(a.evidence[0].String(), b.evidence[0].String())
	})
	return habits
}

// label names a call by its program, or else by its tool.
func label(a *source.Action) string { return cmp.Or(a.Run, a.Tool) }

// isEveryday reports whether a call is part of any piece of work, and so says nothing about a workflow.
func isEveryday(a *source.Action) bool {
	if a.Run == "" {
		return !strings.HasPrefix(a.Tool, "mcp__")
	}
	if a.Kind != "" || source.IsLookup(a.Run) {
		return true
	}
	switch strings.TrimRight(a.Run, "0123456789.") {
	case "git",
		"hubsync",
		"cd",
		"echo",
		"printf",
		"sleep",
		"true",
		"export",
		"source",
		"mkdir",
		"touch",
		"cp",
		"mv",
		"rm",
		"chmod",
		"tee",
		"xargs",
		"bash",
		"sh",
		"zsh",
		"pwsh",
		"powershell",
		"sudo",
		"env",
		"timeout",
		"python",
		"py",
		"pip",
		"uv",
		"node",
		"npm",
		"npx",
		"pnpm",
		"yarn",
		"bun",
		"go",
		"cargo",
		"make",
		"ruby",
		"perl",
		"java",
		"mvn",
		"gradle",
		"dotnet":
		return true
	}
	return false
}
