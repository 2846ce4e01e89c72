// Package rework holds the rules about work that had to be done again: corrections, and code that keeps breaking.
package rework

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// TrendsNumber is the phase's.
const TrendsNumber = 5

const (
	windowDays  = 90
	windowWeeks = windowDays / 7
	meanWeeks   = 4
	maxHotFiles = 10
)

// Trends compares each group's weeks, and escalates those that rose several times in a row.
func Trends(_ context.Context, in *phase.Input, out *phase.Result) error {
	defer compact(in, out)
	rework := Rework(in, in.Days(windowDays))
	if len(rework) == 0 {
		out.Notef("no corrections to compare")
		out.Unavailable(RuleTrend,
			fmt.Sprintf("no corrections in %d days, bookkeeping and rapid edits aside", windowDays))
		return nil
	}
	groups := By(rework, Group)
	out.Checked(RuleTrend, "%s in %s", text.Count(len(rework), "correction"), text.Count(len(groups), "group"))
	for _, group := range groups {
		trend := measure(in, group)
		if trend.Escalated {
			out.AddFindings(escalation(in, group, trend))
		}
		out.Trends = append(out.Trends, trend)
	}
	slices.SortStableFunc(out.Trends, func(a, b phase.Trend) int { return b.ThisWeek - a.ThisWeek })
	files := By(In(rework, in.Week(0)), File)
	for _, file := range files[:min(len(files), maxHotFiles)] {
		out.HotFiles = append(out.HotFiles, phase.HotFile{File: file.Key, Count: len(file.Records)})
	}
	out.Notef("escalated types: %d", len(out.Findings))
	out.Notef("top, this week/last/4-week mean: %s", topThree(out.Trends))
	return nil
}

func measure(in *phase.Input, group Tally) phase.Trend {
	weeks := PerWeek(in, group.Records, windowWeeks)
	trend := phase.Trend{Group: group.Key, Weeks: weeks, ThisWeek: weeks[windowWeeks-1], LastWeek: weeks[windowWeeks-2]}
	for _, count := range weeks[windowWeeks-meanWeeks:] {
		trend.Mean += float64(count) / meanWeeks
	}
	recent := rising(in, weeks)
	trend.Escalated = recent[0] >= in.Config.TrendMinPerWeek
	for i := 1; i < len(recent); i++ {
		trend.Escalated = trend.Escalated && recent[i] > recent[i-1]
	}
	return trend
}

// rising returns the weeks that have to rise for an escalation.
func rising(in *phase.Input, weeks []int) []int { return weeks[len(weeks)-1-in.Config.TrendRises:] }

func topThree(trends []phase.Trend) string {
	var top []string
	for _, trend := range trends[:min(3, len(trends))] {
		top = append(top, fmt.Sprintf("%s %d/%d/%.0f", trend.Group, trend.ThisWeek, trend.LastWeek, trend.Mean))
	}
	return strings.Join(top, ", ")
}

func series(counts []int) string {
	words := make([]string, len(counts))
	for i, count := range counts {
		words[i] = strconv.Itoa(count)
	}
	return strings.Join(words, ", ")
}
