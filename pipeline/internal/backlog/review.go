package backlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/learned"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/rework"
)

const (
	ruleIgnored = "items-ignored"
	ruleMemory  = "memory-wrong"

	// lastReports is how many nights a memory claim's flags are counted over.
	lastReports = 4
)

// Review compares this run with the reports before it.
func Review(_ context.Context, in *phase.Input, out *phase.Result) error {
	unresponsive(in, out)
	ignored(in, out)
	wrongMemory(in, out)
	if out.HadSignal() {
		out.Notef("escalated recurring issues: %d", len(out.Findings))
	} else {
		out.Notef("too few earlier reports to compare")
	}
	return nil
}

// weekly returns one report for each of the latest weeks in a row. Nightly
// reports share six days of data, so one bump shows in seven of them.
func weekly(in *phase.Input) []phase.Past {
	var weeks []phase.Past
	latest := in.Now
	for _, run := range in.Runs(rework.TrendsNumber) {
		if len(weeks) == in.Config.ReviewWeeks || latest.Sub(run.Time) >= phase.Week {
			break
		}
		if !run.Time.After(latest) {
			weeks, latest = append(weeks, run), run.Time.Add(phase.Leeway-phase.Week)
		}
	}
	return weeks
}

func unresponsive(in *phase.Input, out *phase.Result) {
	const rule = rework.RuleUnresponsive
	weeks := weekly(in)
	if len(weeks) < in.Config.ReviewWeeks {
		out.Unavailable(rule,
			fmt.Sprintf("needs reports from %d weeks in a row, and has %d", in.Config.ReviewWeeks, len(weeks)))
		return
	}
	out.Checked(rule, "%s", text.Count(len(weeks), "weekly report"))
	for _, trend := range weeks[0].Phases.Findings(rework.RuleTrend) {
		flagged := sightings(weeks, trend)
		if len(flagged) < len(weeks) {
			continue
		}
		finding := phase.Finding{
			Rule: rule, Subject: trend.Subject, Count: trend.Count, Evidence: flagged,
			Summary: fmt.Sprintf("escalated in %d weekly reports in a row, and still rising", len(weeks)),
		}
		// As in phase 5: no diagnosis, no item.
		if diagnosis := rework.Diagnosis(in, trend.Subject); diagnosis != nil {
			finding.Item = &phase.Proposal{
				Title:    fmt.Sprintf("fix: %s corrections not responding to improve", trend.Subject),
				Priority: phase.P1,
				Kind:     phase.KindTrend,
				Sections: diagnosis,
				Acceptance: []string{
					"It is known why the changes so far did not help",
					"A week has fewer of these corrections than the one before",
				},
			}
		}
		out.AddFindings(finding)
	}
}

// sightings cites the runs that have a finding.
func sightings(runs []phase.Past, finding phase.Finding) []phase.Evidence {
	var evidence []phase.Evidence
	for _, run := range runs {
		found := run.Phases.Findings(finding.Rule)
		if i := slices.IndexFunc(found, func(f phase.Finding) bool { return f.Subject == finding.Subject }); i >= 0 {
			evidence = append(evidence, phase.Cite(run.Path, "%s: %s", run.Time.Format(time.DateOnly), found[i].Summary))
		}
	}
	return evidence
}

// ignored only reports: phase 7 takes the same raise from the same standings.
func ignored(in *phase.Input, out *phase.Result) {
	needed := in.Config.ReviewStaleNights
	if nights := len(in.Nights(FeedbackNumber, needed)); nights < needed {
		out.Unavailable(ruleIgnored, fmt.Sprintf("needs feedback from %d nights, and has %d", needed, nights))
		return
	}
	out.Checked(ruleIgnored, "%s", text.Count(needed, "night"))
	standings := Assess(in, nil)
	for _, kind := range standings.Kinds() {
		if s := standings[kind]; s.Ignored {
			out.AddFindings(phase.Finding{
				Rule:    ruleIgnored,
				Subject: kind,
				Count:   s.Stale,
				Summary: fmt.Sprintf("its items were stale %d nights in a row, so its threshold is raised by %d in all", needed,
					s.Adjustment),
			})
		}
	}
}

func wrongMemory(in *phase.Input, out *phase.Result) {
	needed := in.Config.ReviewMemoryNights
	nights := in.Nights(learned.Number, max(lastReports, needed))
	if len(nights) < needed {
		out.Unavailable(ruleMemory, fmt.Sprintf("needs memory checks from %d nights, and has %d", needed, len(nights)))
		return
	}
	out.Checked(ruleMemory, "%s", text.Count(len(nights), "night"))
	for _, claim := range nights[0].Phases.Findings(learned.RuleStale) {
		if flagged := sightings(nights, claim); len(flagged) >= needed {
			out.AddFindings(phase.Finding{
				Rule: ruleMemory, Subject: claim.Subject, Count: len(flagged), Evidence: claim.Evidence,
				Summary: fmt.Sprintf("stale on %d nights: %s", len(flagged), claim.Summary),
				Item: &phase.Proposal{
					Title: "fix: stale memory entry: " + claim.Subject, Priority: phase.Medium, Kind: "memory",
					Acceptance: []string{"The entry is corrected or removed"},
				},
			})
		}
	}
}
