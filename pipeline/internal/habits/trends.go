package habits

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/rule"
)

// ruleTrend finds a group of corrections that keeps rising.
const ruleTrend = "correction-trend"

var trendRules = []rule.Rule{{
	Name: "corrections", Phase: rule.Insights, Input: recordedThisWeek, Check: countTypes,
}, {
	Name: ruleTrend, Phase: rule.Trends, Input: recentCorrections, Check: risingGroups, Store: compact,
	Advice:  "See what the corrected files have in common, and put it in a skill, a test or memory.",
	Measure: measureCorrections(Group),
}, {
	Name: "trend-unresponsive", Phase: rule.Review, Input: enoughWeeks, Check: unresponsive,
	Advice:  "Find out why the changes so far did not help.",
	Measure: measureCorrections(Group),
}}

const (
	windowDays  = 90
	windowWeeks = windowDays / 7
	meanWeeks   = 4
	maxHotFiles = 10
)

func recordedThisWeek(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(len(CorrectionsIn(in.Corrections, in.Week(0))), "correction", "none was recorded this week")
}

func countTypes(_ context.Context, in *rule.Input) rule.Verdict {
	week, types := CorrectionsIn(in.Corrections, in.Week(0)), map[string]int{}
	for _, c := range week {
		if isTyped(c) {
			types[string(c.Type)]++
		} else {
			// All that an untyped record tells is that a file was edited again.
			types[string(records.ReEdit)]++
		}
	}
	looked := fmt.Sprintf("%d this week, %d without the noise", len(week), len(Corrections(in, in.Week(0))))
	return rule.Verdict{Findings: rule.Top(types, "was recorded %s", "time"), Looked: looked}
}

func recentCorrections(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Counted(len(Corrections(in, in.Days(windowDays))), "correction",
		fmt.Sprintf("no corrections in %d days, bookkeeping and rapid edits aside", windowDays))
}

// risingGroups compares each group's weeks, and escalates those that rose several times in a row.
func risingGroups(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	all := Corrections(in, in.Days(windowDays))
	for _, group := range clusterBy(all, Group) {
		trend := trendOf(in, group)
		if recent := trend.Weeks[windowWeeks-1-in.Config.TrendRises:]; rises(recent, in.Config.TrendMinPerWeek) {
			finding := escalation(in, group, recent, trend.Mean)
			trend.Escalated = !finding.Info
			verdict.Add(finding)
		}
		verdict.Trends = append(verdict.Trends, trend)
	}
	slices.SortStableFunc(verdict.Trends, func(a, b rule.Trend) int { return b.ThisWeek - a.ThisWeek })
	for _, file := range pie.Top(clusterBy(CorrectionsIn(all, in.Week(0)), fileOf), maxHotFiles) {
		verdict.HotFiles = append(verdict.HotFiles, rule.HotFile{File: file.key, Count: len(file.records)})
	}
	top := pie.Map(pie.Top(verdict.Trends, 3), func(t rule.Trend) string {
		return fmt.Sprintf("%s %d/%d/%.0f", t.Group, t.ThisWeek, t.LastWeek, t.Mean)
	})
	verdict.Looked = text.Count(len(all), "correction") + " in " + text.Count(len(verdict.Trends), "group")
	verdict.Note = "top, this week/last/4-week mean: " + strings.Join(top, ", ")
	return verdict
}

func trendOf(in *rule.Input, group cluster) rule.Trend {
	weeks, month := PerWeek(in, group.records, windowWeeks), CorrectionsIn(group.records, in.Days(7*meanWeeks))
	return rule.Trend{
		Group: group.key, Weeks: weeks, ThisWeek: weeks[windowWeeks-1], LastWeek: weeks[windowWeeks-2],
		Mean: float64(len(month)) / meanWeeks,
	}
}

// rises reports whether counts start at the floor or above, and each is larger than the one before.
func rises(counts []int, floor int) bool {
	for _, count := range counts {
		if count < floor {
			return false
		}
		floor = count + 1
	}
	return true
}

// weekly returns one report for each of the latest weeks in a row. Nightly
// reports share six days of data, so one bump shows in seven of them.
func weekly(in *rule.Input) (weeks []rule.Past) {
	latest := in.Now
	for _, run := range in.Runs(rule.Trends) {
		if len(weeks) == in.Config.ReviewWeeks || latest.Sub(run.Time) >= rule.Week {
			break
		}
		if !run.Time.After(latest) {
			weeks = append(weeks, run)
			latest = run.Time.Add(rule.Leeway - rule.Week)
		}
	}
	return weeks
}

func enoughWeeks(_ context.Context, in *rule.Input) rule.Signal {
	return rule.Enough(weekly(in), in.Config.ReviewWeeks, "weekly report")
}

// unresponsive finds the groups that were escalated week after week.
func unresponsive(_ context.Context, in *rule.Input) (verdict rule.Verdict) {
	weeks := weekly(in)
	for _, trend := range weeks[0].Phases.Findings(ruleTrend) {
		flagged := rule.Sightings(weeks, trend)
		if len(flagged) < len(weeks) {
			continue
		}
		finding := rule.Finding{
			Subject: trend.Subject, Count: trend.Count, Evidence: flagged,
			Summary: fmt.Sprintf("escalated in %d weekly reports in a row, and still rising", len(weeks)),
		}
		// As with the trend itself, no item is filed without a diagnosis.
		if diagnosis := diagnose(in, trend.Subject); diagnosis != nil {
			finding.Item = &rule.Proposal{
				Title:    fmt.Sprintf("fix: %s corrections not responding to improve", trend.Subject),
				Priority: rule.P1, Kind: rule.KindTrend, Sections: diagnosis,
				Acceptance: []string{"It is known why the changes so far did not help"},
			}
		}
		verdict.Add(finding)
	}
	return verdict
}
