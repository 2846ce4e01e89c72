// Package commits holds the rules that read the commit history.
package commits

import (
	"context"
	"fmt"

	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

const weeks = 4

// Rules returns the package's rules.
func Rules() []phase.Rule {
	return []phase.Rule{{
		Name: "recurring-blocker", Phase: phase.Reflect, Input: subjects,
		Check:  recurring(true, "fixed it, reverted it or waited on it"),
		Advice: "Find the cause that these commits worked around, and remove it.",
	}, {
		Name: "cross-session-pattern", Phase: phase.Reflect, Input: subjects, Check: recurring(false, "did this same thing"),
	}, {
		Name: "re-derivation", Phase: phase.Reflect, Check: outdatedFiles,
		Input:  phase.Counting(derivingScripts, "script", "no committed analysis scripts, or nothing derived"),
		Advice: "Derive the files again on the machine that made them.",
	}, {
		Name: "velocity", Phase: phase.Reflect, Input: countedCommits, Check: velocity,
	}}
}

// commitLog is the last weeks' commits, and the newest trends file if it is as recent.
type commitLog struct {
	commits []commit
	trend   phase.Summary
}

var recentHistory = phase.Shared(func(ctx context.Context, in *phase.Input) commitLog {
	window := in.Days(7 * weeks)
	h := commitLog{commits: gatherCommits(ctx, in, window)}
	if trends := phase.Summaries(in, hub.TrendsDir); len(trends) > 0 && trends[0].In(window) {
		h.trend = trends[0]
	}
	return h
})

const noCommits = "no commits in 4 weeks, in git or the history files"

func countedCommits(ctx context.Context, in *phase.Input) phase.Signal {
	h := recentHistory(ctx, in)
	if len(h.commits) == 0 && h.trend.Get("velocity.total_commits").Exists() {
		return phase.Signal{Count: 1, Noun: "trends file"}
	}
	return phase.Counted(len(h.commits), "commit", noCommits)
}

func velocity(ctx context.Context, in *phase.Input) phase.Verdict {
	h := recentHistory(ctx, in)
	if len(h.commits) == 0 {
		return reportedVelocity(h.trend)
	}
	thisWeek, lastWeek, byRepository := 0, 0, map[string]int{}
	for _, c := range h.commits {
		if in.Week(0).Holds(c.time) {
			thisWeek++
			byRepository[c.repository]++
		} else if in.Week(1).Holds(c.time) {
			lastWeek++
		}
	}
	mean := float64(len(h.commits)) / weeks
	finding := phase.Finding{
		Subject: "commits", Count: thisWeek, Info: true,
		Summary: fmt.Sprintf("%d this week, %d last week, %d-week mean %.1f", thisWeek, lastWeek, weeks, mean),
	}
	for _, name := range phase.Largest(byRepository, phase.MaxEvidence) {
		finding.Evidence = append(finding.Evidence,
			phase.Cite("", "%s: %s this week", name, text.Count(byRepository[name], "commit")))
	}
	note := fmt.Sprintf("%s this week, %d last week", text.Count(thisWeek, "commit"), lastWeek)
	return phase.Verdict{Findings: []phase.Finding{finding}, Note: note}
}

func reportedVelocity(trend phase.Summary) phase.Verdict {
	reported := trend.Get("velocity")
	total := int(reported.Get("total_commits").Int())
	finding := phase.Finding{
		Subject: "commits", Count: total, Info: true,
		Summary:  fmt.Sprintf("%d in the newest trends file, %.1f a day", total, reported.Get("avg_commits_per_day").Float()),
		Evidence: []phase.Evidence{phase.Cite(trend.Path, "%s", text.Cut(reported.Get("trend").String(), 40))},
	}
	note := text.Count(total, "commit") + " in the newest trends file"
	return phase.Verdict{Findings: []phase.Finding{finding}, Note: note}
}
