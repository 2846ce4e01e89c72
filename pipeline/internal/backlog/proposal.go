package backlog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

// isReady reports whether a candidate has earned an item: by its count, its score or the rule that proposed it.
func isReady(in *rule.Input, c *candidate, adjustment int) bool {
	switch {
	case c.Description != "" && workqueue.IsPlaceholder(c.Description):
		return false
	case c.count() > in.Config.CandidateThreshold+adjustment:
		return true
	case c.Score > 0:
		// In hundredths, since 0.7 + 0.1 is not 0.8.
		return int(100*c.Score+0.5) >= int(100*in.Config.CandidateMinScore+0.5)+10*max(0, adjustment)
	}
	return c.Rule != "" && adjustment <= 0
}

func proposal(in *rule.Input, c *candidate) rule.Finding {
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
	if full := title + " — auto-actioned from candidates"; utf8.RuneCountInString(full) <= rule.MaxTitle {
		title = full
	}
	origin := originOf(in, c)
	return rule.Finding{
		Advice:  cmp.Or(c.Action, usualActions[c.Type]),
		Info:    origin != nil, // The report shows that finding, with the item.
		Subject: c.Name, Group: string(c.Type), Count: c.count(), Summary: summary,
		Item: &rule.Proposal{
			Key: c.key(), Title: title, Kind: string(c.Type), From: c.Type.Path(),
			Origin:     origin,
			Sections:   []rule.Section{{Heading: "Description", Text: description}},
			Acceptance: []string{"Candidate assessed and implemented (or closed as not worth building)"},
		},
	}
}

var usualActions = map[workqueue.CandidateType]string{
	workqueue.SkillCandidate:    "Write a skill for this manual workflow.",
	workqueue.ScriptCandidate:   "Put these recurring commands in a script.",
	workqueue.HookCandidate:     "Add a hook that does this before or after the task.",
	workqueue.MCPCandidate:      "Find or write an MCP server that closes this gap in the tools.",
	workqueue.AgentCandidate:    "Define an agent type for this sub-task.",
	workqueue.PlanningCandidate: "Change the planning prompt or stance behind this.",
}

// originOf returns the finding that proposed a candidate by a rule's own threshold, in this run or a recent one.
func originOf(in *rule.Input, c *candidate) *rule.Finding {
	for _, run := range append([]rule.Past{{Phases: in.Earlier}}, in.Reports...) {
		for _, f := range run.Phases.Findings(c.Rule) {
			if c.Name == rule.CandidateName(f.Project, f.Subject) {
				return &f
			}
		}
	}
	return nil
}

// measureCandidate relies on the ledger holding only what was seen since the candidate's last item was finished.
func measureCandidate(in *rule.Input, about rule.Finding, window rule.Window) rule.Rate {
	hits := 0
	for _, c := range waiting(context.Background(), in) {
		if strings.EqualFold(c.Name, about.Subject) && window.Holds(c.LastSeen) {
			hits += c.count()
		}
	}
	return in.WorkingDays(hits, window)
}
