package habits

import (
	"context"
	"fmt"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/rule"
)

const weeks = 4

// CommitRules returns the rules that read the commit history.
func CommitRules() []rule.Rule {
	return []rule.Rule{
		{
			Name: "recurring-blocker", Phase: rule.Reflect, Input: subjects,
			Check:  recurringCommits(true, "fixed it, reverted it or waited on it"),
			Advice: "Find the cause that these commits worked around, and remove it.",
		},
		{
			Name:  "cross-session-pattern",
			Phase: rule.Reflect,
			Input: subjects,
			Check: recurringCommits(false, "did this same thing"),
		},
		{
			Name: "re-derivation", Phase: rule.Reflect, Check: outdatedFiles,
			Input:  rule.Counting(derivingScripts, "script", "no committed analysis scripts, or nothing derived"),
			Advice: "Derive the files again on the machine that made them.",
		},
		{
			Name: "velocity", Phase: rule.Reflect, Input: countedCommits, Check: velocity,
		},
	}
}

// commitLog is the last weeks' commits, and the newest trends file if it is as recent.
type commitLog struct {
	commits []commit
	trend   rule.Summary
}

var recentHistory = rule.Shared(func(ctx context.Context, in *rule.Input) commitLog {
	window := in.Days(7 * weeks)
	h := commitLog{commits: gatherCommits(ctx, in, window)}
	if trends := rule.Summaries(in, hub.TrendsDir); len(trends) > 0 && trends[0].In(window) {
		h.trend = trends[0]
	}
	return h
})

const noCommits = "no commits in 4 weeks, in git or the history files"

func countedCommits(ctx context.Context, in *rule.Input) rule.Signal {
	h := recentHistory(ctx, in)
	if len(h.commits) == 0 && h.trend.Get("velocity.total_commits").Exists() {
		return rule.Signal{Count: 1, Noun: "trends file"}
	}
	return rule.Counted(len(h.commits), "commit", noCommits)
}

func velocity(ctx context.Context, in *rule.Input) rule.Verdict {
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
	finding := rule.Finding{
		Subject: "commits", Count: thisWeek, Info: true,
		Summary: fmt.Sprintf("%d this week, %d last week, %d-week mean %.1f", thisWeek, lastWeek, weeks, mean),
	}
	for _, name := range rule.Largest(byRepository, rule.MaxEvidence) {
		finding.Evidence = append(finding.Evidence,
			rule.Cite("", "%s: %s this week", name, text.Count(byRepository[name], "commit")))
	}
	note := fmt.Sprintf("%s this week, %d last week", text.Count(thisWeek, "commit"), lastWeek)
	return rule.Verdict{Findings: []rule.Finding{finding}, Note: note}
}

func reportedVelocity(trend rule.Summary) rule.Verdict {
	reported := trend.Get("velocity")
	total := int(reported.Get("total_commits").Int())
	finding := rule.Finding{
		Subject: "commits", Count: total, Info: true,
		Summary:  fmt.Sprintf("%d in the newest trends file, %.1f a day", total, reported.Get("avg_commits_per_day").Float()),
		Evidence: []rule.Evidence{rule.Cite(trend.Path, "%s", text.Cut(reported.Get("trend").String(), 40))},
	}
	note := text.Count(total, "commit") + " in the newest trends file"
	return rule.Verdict{Findings: []rule.Finding{finding}, Note: note}
}
