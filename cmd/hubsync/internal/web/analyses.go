package web

import (
	"context"
	"maps"
	"reflect"
	"sync"
	"time"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/workqueue"
	"hubsync/internal/lesson"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline"
)

// Finding insights reads whole transcripts, which takes seconds. This file keeps the result for a while, so that
// coming back from a piece of evidence does not read them all again.

// keptFor is how long a result may lack what running sessions have added since.
const keptFor = 5 * time.Minute

// grounds is what a kept result depends on. A change in any of it shows at once.
type grounds struct {
	config      hub.Config
	forgotten   project.Forgotten
	dropped     map[string]bool
	rejected    []string
	transcripts int
}

func groundsOf(ctx context.Context, env hub.Env, sessions *history.Service, queue []workqueue.Item) (grounds, error) {
	g := grounds{config: sessions.Config()}
	g.dropped, _ = lesson.Open(env, sessions.Hub()).Dropped() // The analysis warns of what cannot be read.
	for _, item := range queue {
		if item.Rejected() {
			g.rejected = append(g.rejected, item.Path)
		}
	}
	var err error
	if g.forgotten, err = project.ReadForgotten(env); err != nil {
		return g, err
	}
	listing, err := transcript.List(ctx, transcript.Live(env, env.Hostname))
	g.transcripts = len(listing.Files)
	return g, err
}

type analysis struct {
	*pipeline.Insights
	At      time.Time
	Reused  bool
	grounds grounds
}

// analyses holds the recent results by their filter.
type analyses struct {
	mu   sync.Mutex
	kept map[string]analysis
}

// get returns the kept result if it still holds, and otherwise that of find.
func (a *analyses) get(
	filter string, now grounds, at time.Time, find func() (*pipeline.Insights, error),
) (found analysis, err error) {
	// One analysis at a time also limits the memory that they take.
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.kept, func(_ string, kept analysis) bool {
		return at.Sub(kept.At).Abs() > keptFor || !reflect.DeepEqual(kept.grounds, now)
	})
	if kept, isKept := a.kept[filter]; isKept {
		kept.Reused = true
		return kept, nil
	}
	found = analysis{At: at, grounds: now}
	if found.Insights, err = find(); err == nil {
		a.kept[filter] = found
	}
	return found, err
}
