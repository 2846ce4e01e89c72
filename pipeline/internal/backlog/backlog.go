// Package backlog turns findings and candidates into work items, and sees what became of them.
package backlog

import (
	"slices"

	"hubsync/pipeline/internal/phase"
)

// Rules returns the package's rules. They go by what the others found, so they come last.
func Rules() []phase.Rule { return slices.Concat(feedbackRules, effectRules, candidateRules) }
