// Package commits holds the rules that read the commit history.
package commits

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// RuleBlocker is the rule whose findings phase 3 keeps as lessons.
const RuleBlocker = "recurring-blocker"

const (
	ruleVelocity     = "velocity"
	rulePattern      = "cross-session-pattern"
	ruleRederivation = "re-derivation"

	weeks       = 4
	maxEvidence = 3
)

// Run is phase 2.
func Run(ctx context.Context, in *phase.Input, out *phase.Result) error {
	window := in.Days(7 * weeks)
	commits := gatherCommits(ctx, in, window)
	var trend phase.Summary
	if trends := phase.Summaries(in, hub.TrendsDir); len(trends) > 0 && trends[0].In(window) {
		trend = trends[0]
	}
	recurrences(in, commits, trend, out)
	if err := checkDerivedFiles(ctx, in, out); err != nil {
		return err
	}
	velocity(in, commits, trend, out)
	return nil
}

func velocity(in *phase.Input, commits []commit, trend phase.Summary, out *phase.Result) {
	finding := phase.Finding{Rule: ruleVelocity, Subject: "commits", Info: true}
	switch reported := trend.Get("velocity"); {
	case len(commits) > 0:
		thisWeek, lastWeek, byRepository := 0, 0, map[string]int{}
		for _, c := range commits {
			if in.Week(0).Holds(c.time) {
				thisWeek++
				byRepository[c.repository]++
			} else if in.Week(1).Holds(c.time) {
				lastWeek++
			}
		}
		finding.Count = thisWeek
		finding.Summary = fmt.Sprintf("%d this week, %d last week, %d-week mean %.1f", thisWeek, lastWeek, weeks,
			float64(len(commits))/weeks)
		busiest := slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(byRepository))),
			func(a, b string) int { return byRepository[b] - byRepository[a] })
		for _, name := range busiest[:min(len(busiest), maxEvidence)] {
			finding.Evidence = append(finding.Evidence,
				phase.Evidence{Text: name + ": " + text.Count(byRepository[name], "commit") + " this week"})
		}
		out.Checked(ruleVelocity, "%s in %d weeks", text.Count(len(commits), "commit"), weeks)
		out.Notef("%s this week, %d last week", text.Count(thisWeek, "commit"), lastWeek)
	case reported.Get("total_commits").Exists():
		finding.Count = int(reported.Get("total_commits").Int())
		finding.Summary = fmt.Sprintf("%d in the newest trends file, %.1f a day", finding.Count,
			reported.Get("avg_commits_per_day").Float())
		finding.Evidence = []phase.Evidence{phase.Cite(trend.Path, "%s", text.Cut(reported.Get("trend").String(), 40))}
		out.Checked(ruleVelocity, "the newest trends file")
		out.Notef("%s in the newest trends file", text.Count(finding.Count, "commit"))
	default:
		out.Unavailable(ruleVelocity, noCommits)
		return
	}
	out.AddFindings(finding)
}

const noCommits = "no commits in 4 weeks, in git or the history files"
