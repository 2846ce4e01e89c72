// Package sessions holds the rules that read what sessions did: how they went, and what they keep doing by hand.
package sessions

import (
	"slices"

	"hubsync/pipeline/internal/phase"
)

// Rules returns the package's rules.
func Rules() []phase.Rule {
	return slices.Concat(qualityRules, figureRules, summaryRules, habitRules, auditRules)
}
