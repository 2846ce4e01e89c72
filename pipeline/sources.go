package pipeline

import (
	"context"
	"fmt"
	"sync"

	"hubsync/pipeline/internal/corrections"
	"hubsync/pipeline/internal/phase"
)

const (
	sourceCorrections = "corrections"
)

// loaders read each source once, side by side. Each fills its own field of the input.
func loaders() map[string]func(context.Context, *phase.Input) error {
	return map[string]func(context.Context, *phase.Input) error{
		sourceCorrections: corrections.Load,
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
