package habits

import (
	"context"
	"time"

	"hubsync/pipeline/internal/cure"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

// activity is the sessions of a run, and the window in which these rules look at them.
type activity struct {
	all    []*source.Session // oldest first
	recent []*source.Session // those active in the window
	window rule.Window
}

var activityOf = rule.Shared(func(_ context.Context, in *rule.Input) *activity {
	a := &activity{window: in.Days(cure.WindowDays)}
	if in.AllHistory {
		a.window.Start = time.Time{}
	}
	if in.Activity != nil {
		a.all, a.recent = in.Activity.Sessions, in.Activity.Since(a.window.Start)
	}
	return a
})

var finderOf = rule.Shared(func(ctx context.Context, in *rule.Input) *cure.Finder {
	a := activityOf(ctx, in)
	return cure.NewFinder(a.all, a.window)
})
