package habits

import (
	"context"
	"time"

	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const (
	// recurrenceDays is the time in which something has to recur.
	recurrenceDays = 30
	// minSessions is how many sessions make a pattern.
	minSessions = 3
)

// activity is the sessions of a run, and the window in which these rules look at them.
type activity struct {
	all    []*source.Session // oldest first
	recent []*source.Session // those active in the window
	byID   map[string]*source.Session
	window rule.Window
}

var activityOf = rule.Shared(func(_ context.Context, in *rule.Input) *activity {
	a := &activity{window: in.Days(recurrenceDays)}
	if in.AllHistory {
		a.window.Start = time.Time{}
	}
	if in.Activity != nil {
		a.all, a.recent = in.Activity.Sessions, in.Activity.Since(a.window.Start)
	}
	a.byID = map[string]*source.Session{}
	for _, s := range a.all {
		a.byID[s.ID] = s
	}
	return a
})
