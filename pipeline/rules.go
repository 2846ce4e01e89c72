package pipeline

import (
	"slices"

	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/commits"
	"hubsync/pipeline/internal/friction"
	"hubsync/pipeline/internal/learned"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/planning"
	"hubsync/pipeline/internal/rework"
	"hubsync/pipeline/internal/sessions"
)

// rules lists every rule. Those of one phase run in this order, and the first to name a cause keeps it.
func rules() []phase.Rule {
	return slices.Concat(
		friction.Rules(),
		sessions.Rules(),
		planning.Rules(),
		rework.Rules(),
		commits.Rules(),
		learned.Rules(),
		backlog.Rules(),
	)
}
