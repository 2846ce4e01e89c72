package pipeline

import (
	"slices"

	"hubsync/pipeline/internal/phase"
)

// rules lists every rule. Those of one phase run in this order, and the first to name a cause keeps it.
func rules() []phase.Rule {
	return slices.Concat[[]phase.Rule]()
}
