// Package rework holds the rules about work that had to be done again: corrections, and code that keeps breaking.
package rework

import (
	"slices"
	"time"

	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
)

// Rules returns the package's rules.
func Rules() []phase.Rule {
	return slices.Concat(trendRules, brittleRules, untestedRules, recurringRules)
}

// measureCorrections counts the corrections whose key is a finding's subject, for each day on which there was work.
// Capture scripts name no session, so a day is the smallest chance that all records have.
func measureCorrections(
	key func(records.Correction) string,
) func(*phase.Input, phase.Finding, phase.Window) phase.Rate {
	return func(in *phase.Input, finding phase.Finding, window phase.Window) phase.Rate {
		rate, days := phase.Rate{Of: "day of work"}, map[int64]bool{}
		work := func(at time.Time) { days[at.Truncate(phase.Day).Unix()] = true }
		for _, c := range In(in.Corrections, window) {
			work(c.Time.Time)
		}
		for _, session := range in.SessionsIn(window, "") {
			work(session.Start)
		}
		for _, c := range Corrections(in, window) {
			if key(c) == finding.Subject {
				rate.Hits++
			}
		}
		rate.Chances = len(days)
		return rate
	}
}
