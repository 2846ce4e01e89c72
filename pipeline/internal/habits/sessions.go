package habits

import (
	"slices"

	"hubsync/pipeline/internal/rule"
)

// This file holds the rules that read what sessions did: how they went, and what they keep doing by hand.

// SessionRules returns the package's rules.
func SessionRules() []rule.Rule {
	return slices.Concat(qualityRules, figureRules, summaryRules, habitRules, auditRules)
}
