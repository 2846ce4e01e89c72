package friction

import (
	"context"
	"time"

	"hubsync/pipeline/internal/lesson"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

// activity is the sessions of a run, and the window in which these rules look at them.
type activity struct {
	all    []*source.Session // oldest first
	recent []*source.Session // those active in the window
	window phase.Window
}

var activityOf = phase.Shared(func(_ context.Context, in *phase.Input) *activity {
	a := &activity{window: in.Days(lesson.WindowDays)}
	if in.AllHistory {
		a.window.Start = time.Time{}
	}
	if in.Activity != nil {
		a.all, a.recent = in.Activity.Sessions, in.Activity.Since(a.window.Start)
	}
	return a
})

var finderOf = phase.Shared(func(ctx context.Context, in *phase.Input) *lesson.Finder {
	a := activityOf(ctx, in)
	return lesson.NewFinder(a.all, a.window)
})
