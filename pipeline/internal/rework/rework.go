// Package rework holds the rules about work that had to be done again: corrections, and code that keeps breaking.
package rework

import (
	"slices"

	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
)

// Rules returns the package's rules.
func Rules() []phase.Rule {
	return slices.Concat(trendRules, brittleRules, untestedRules, recurringRules)
}

// measureCorrections counts the corrections whose key is a finding's subject. Capture scripts name no session, so a
// working day is the smallest chance that all records have.
func measureCorrections(
	key func(*records.Correction) string,
) func(*phase.Input, phase.Finding, phase.Window) phase.Rate {
	return func(in *phase.Input, finding phase.Finding, window phase.Window) phase.Rate {
		hits := 0
		for _, c := range Corrections(in, window) {
			if key(c) == finding.Subject && (finding.Project == "" || finding.Project == c.Project) {
				hits++
			}
		}
		return in.WorkingDays(hits, window)
	}
}
