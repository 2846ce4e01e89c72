// Package cores spreads work over every core.
package cores

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns what job makes of each item, in the items' order. Once ctx has
// ended it starts no further job, and returns the error.
func Map[Item, Result any](ctx context.Context, items []Item, job func(Item) Result) ([]Result, error) {
	return MapWith(ctx, items, func(_ *struct{}, item Item) Result { return job(item) })
}

// MapWith is Map with a State for each core, such as buffers to use again. A panic
// is raised again in the caller's goroutine, where it can be contained.
func MapWith[State, Item, Result any](ctx context.Context, items []Item, job func(*State, Item) Result) ([]Result, error) {
	var (
		workers sync.WaitGroup
		next    atomic.Int64
		bug     atomic.Pointer[any]
	)
	results := make([]Result, len(items))
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					bug.Store(&cause)
				}
			}()
			var state State
			for i := int(next.Add(1)) - 1; i < len(items) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				results[i] = job(&state, items[i])
			}
		})
	}
	workers.Wait()
	if cause := bug.Load(); cause != nil {
		panic(*cause)
	}
	return results, ctx.Err()
}
