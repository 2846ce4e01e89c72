package pipeline

import (
	"slices"

	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/knowledge"
	"hubsync/pipeline/internal/planning"
	"hubsync/pipeline/internal/rule"
)

// rules lists every rule. Those of one phase run in this order, and the first to name a cause keeps it.
func rules() []rule.Rule {
	return slices.Concat(
		habits.FrictionRules(),
		habits.SessionRules(),
		planning.Rules(),
		habits.ReworkRules(),
		habits.CommitRules(),
		knowledge.Rules(),
		backlog.Rules(),
	)
}
