// Package knowledge keeps what the hub has learned: patterns, skill scores and the memory of sessions.
package knowledge

import (
	"cmp"
	"slices"

	"hubsync/pipeline/internal/rule"
)

// Rules returns the package's rules.
func Rules() []rule.Rule { return slices.Concat(staleRules, patternRules) }

// recentDays is the window in which something has to recur.
const recentDays = 30

// topic is what a pattern is about.
type topic struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Error   string `json:"error,omitempty"` // its class
}

func (t topic) compare(other topic) int {
	return cmp.Or(cmp.Compare(t.Subject, other.Subject), cmp.Compare(t.Error, other.Error))
}
