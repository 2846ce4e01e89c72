// Package learned keeps what the hub has learned: lessons, patterns, skill scores and the memory of sessions.
package learned

import (
	"slices"

	"hubsync/pipeline/internal/phase"
)

// Rules returns the package's rules.
func Rules() []phase.Rule { return slices.Concat(lessonRules, staleRules, patternRules) }
