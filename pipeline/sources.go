package pipeline

import (
	"context"
	"fmt"
	"path"
	"sync"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/workqueue"
	"hubsync/pipeline/internal/activity"
	"hubsync/pipeline/internal/corrections"
	"hubsync/pipeline/internal/phase"
)

const (
	sourceCorrections = "corrections"
	sourceSessions    = "sessions"
	sourceItems       = "work items"
)

// loaders read each source once, side by side. Each fills its own field of the input.
func loaders() map[string]func(context.Context, *phase.Input) error {
	return map[string]func(context.Context, *phase.Input) error{
		sourceCorrections: corrections.Load,
		sourceSessions:    loadSessions,
		sourceItems:       loadItems,
	}
}

// load returns why each source that could not be read at all could not.
func load(ctx context.Context, in *phase.Input) map[string]error {
	var (
		group      sync.WaitGroup
		mu         sync.Mutex
		unreadable = map[string]error{}
	)
	for name, loader := range loaders() {
		group.Go(func() {
			if err := phase.Contain(func() error { return loader(ctx, in) }); err != nil {
				mu.Lock()
				defer mu.Unlock()
				unreadable[name] = fmt.Errorf("read %s: %w", name, err)
			}
		})
	}
	group.Wait()
	return unreadable
}

func loadSessions(ctx context.Context, in *phase.Input) error {
	log, err := activity.Load(ctx, activity.Options{Hub: in.Hub, Tree: in.Files, Now: in.Now, AllHistory: in.AllHistory, DryRun: in.DryRun})
	if err != nil {
		return err
	}
	in.Activity = log
	in.Count(path.Base(hub.SignalsDir), phase.Source(log.Signals))
	in.Count("raw-sessions", phase.Source(log.Raw))
	in.Damaged(log.Damage...)
	if log.CacheError != nil {
		in.Warn(hint.Notice{Message: "the cache of raw sessions was not saved: " + log.CacheError.Error(), Next: "make the git directory writable, or each run reads the whole archive"})
	}
	return nil
}

func loadItems(_ context.Context, in *phase.Input) error {
	items, damage, err := workqueue.Read(in.Files)
	in.Items = items
	in.Damaged(damage...)
	return err
}
