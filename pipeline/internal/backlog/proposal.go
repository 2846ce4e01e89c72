package backlog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/candidates"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// isReady reports whether a candidate has earned an item: by its count, its score or the rule that proposed it.
func isReady(in *phase.Input, c *candidate, adjustment int) bool {
	switch {
	case c.Description != "" && candidates.IsPlaceholder(c.Description):
		return false
	case c.count() > in.Config.CandidateThreshold+adjustment:
		return true
	case c.Score > 0:
		// In hundredths, since 0.7 + 0.1 is not 0.8.
		return int(100*c.Score+0.5) >= int(100*in.Config.CandidateMinScore+0.5)+10*max(0, adjustment)
	}
	return c.Rule != "" && adjustment <= 0
}

func proposal(in *phase.Input, c *candidate) phase.Finding {
	summary := fmt.Sprintf("Occurrence count: %d", c.count())
	if c.Score > 0 {
		summary += fmt.Sprintf("; score: %g", c.Score)
	}
	if len(c.Sessions) > 0 {
		summary += "; sessions: " + text.List(slices.Sorted(maps.Keys(c.Sessions)), 5)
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
	origin := originOf(in, c)
	return phase.Finding{
		Advice:  cmp.Or(c.Action, usualActions[c.Type]),
		Info:    origin != nil, // The report shows that finding, with the item.
		Subject: c.Name, Group: string(c.Type), Count: c.count(), Summary: summary,
		Item: &phase.Proposal{
			Key: c.key(), Title: title, Kind: string(c.Type), From: c.Type.Path(),
			Origin:     origin,
			Sections:   []phase.Section{{Heading: "Description", Text: description}},
			Acceptance: []string{"Candidate assessed and implemented (or closed as not worth building)"},
		},
	}
}

var usualActions = map[candidates.Type]string{
	candidates.Skill:    "Write a skill for this manual workflow.",
	candidates.Script:   "Put these recurring commands in a script.",
	candidates.Hook:     "Add a hook that does this before or after the task.",
	candidates.MCP:      "Find or write an MCP server that closes this gap in the tools.",
	candidates.Agent:    "Define an agent type for this sub-task.",
	candidates.Planning: "Change the planning prompt or stance behind this.",
}

// originOf returns the finding that proposed a candidate by a rule's own threshold, in this run or a recent one.
func originOf(in *phase.Input, c *candidate) *phase.Finding {
	for _, run := range append([]phase.Past{{Phases: in.Earlier}}, in.Reports...) {
		for _, f := range run.Phases.Findings(c.Rule) {
			if c.Name == phase.CandidateName(f.Project, f.Subject) {
				return &f
			}
		}
	}
	return nil
}

// measureCandidate relies on the ledger holding only what was seen since the candidate's last item was finished.
func measureCandidate(in *phase.Input, about phase.Finding, window phase.Window) phase.Rate {
	hits := 0
	for _, c := range waiting(context.Background(), in) {
		if strings.EqualFold(c.Name, about.Subject) && window.Holds(c.LastSeen) {
			hits += c.count()
		}
	}
	return in.WorkingDays(hits, window)
}
