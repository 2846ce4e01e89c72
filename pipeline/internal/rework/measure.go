package rework

import (
	"hubsync/internal/records"
	"hubsync/pipeline/internal/phase"
)

// The rules whose subject is a set of corrections.
const (
	RuleTrend        = "correction-trend"
	RuleUnresponsive = "trend-unresponsive"
	RuleUntested     = "edits-without-test"
	RuleLint         = "lint-recurring"
	RuleArchitecture = "architecture-recurring"
)

// Counter returns what counts the corrections of a rule's subject in a window, or nil for any other rule.
func Counter(in *phase.Input, rule, subject string) func(phase.Window) int {
	key, within := Group, func(window phase.Window) []records.Correction { return Rework(in, window) }
	switch rule {
	case RuleTrend, RuleUnresponsive:
	case RuleUntested:
		key = File
	case RuleArchitecture:
		key = Violation
		fallthrough
	case RuleLint:
		within = func(window phase.Window) []records.Correction { return In(in.Corrections, window) }
	default:
		return nil
	}
	return func(window phase.Window) (count int) {
		for _, c := range within(window) {
			if key(c) == subject {
				count++
			}
		}
		return count
	}
}
