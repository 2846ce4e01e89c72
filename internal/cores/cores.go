// Package cores spreads work over every core.
//
// Once ctx has ended, no further job starts. A job's panic is raised again in
// the caller's goroutine, where it can be contained.
package cores

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns what job makes of each item, in the items' order, and the error of ctx.
func Map[Item, Result any](ctx context.Context, items []Item, job func(Item) Result) ([]Result, error) {
	return MapWith(ctx, items, func(_ *struct{}, item Item) Result { return job(item) })
}

// MapWith is Map with a State for each core, such as buffers to use again.
func MapWith[State, Item, Result any](
	ctx context.Context,
	items []Item,
	job func(*State, Item) Result,
) ([]Result, error) {
	results := make([]Result, len(items))
	share(ctx, len(items), runtime.GOMAXPROCS(0), func(state *State, i int) { results[i] = job(state, items[i]) })
	return results, ctx.Err()
}

// Each works through items with a number of workers. Jobs that mostly wait can use more than there are cores.
func Each[Item any](ctx context.Context, items []Item, workers int, job func(Item)) {
	share(ctx, len(items), workers, func(_ *struct{}, i int) { job(items[i]) })
}

func share[State any](ctx context.Context, jobs, workers int, job func(state *State, i int)) {
	var (
		working sync.WaitGroup
		next    atomic.Int64
		bug     atomic.Pointer[any]
	)
	for range min(jobs, workers) {
		working.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					bug.Store(&cause)
				}
			}()
			var state State
			for i := int(next.Add(1)) - 1; i < jobs && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				job(&state, i)
			}
		})
	}
	working.Wait()
	if cause := bug.Load(); cause != nil {
		panic(*cause)
	}
}
