package process

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Map returns what job makes of each item, in the items' order, using every core.
func Map[Item, Result any](ctx context.Context, items []Item, job func(Item) Result) ([]Result, error) {
	results := make([]Result, len(items))
	bug := spread(ctx, len(items), runtime.GOMAXPROCS(0), func(i int) { results[i] = job(items[i]) })
	return results, cmp.Or(bug, ctx.Err())
}

// Each works through items with a number of workers. Jobs that mostly wait can use more than there are cores.
func Each[Item any](ctx context.Context, items []Item, workers int, job func(Item)) {
	if bug := spread(ctx, len(items), workers, func(i int) { job(items[i]) }); bug != nil {
		panic(bug) // the caller must not go on as if every item had been seen
	}
}

// spread starts no further job once ctx has ended. A job's panic becomes an error,
// because the nightly has to write its report whatever happens.
func spread(ctx context.Context, jobs, workers int, job func(i int)) error {
	var group errgroup.Group
	var taken atomic.Int64
	for range min(workers, jobs) {
		group.Go(func() (err error) {
			for i := int(taken.Add(1)) - 1; i < jobs && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				err = cmp.Or(err, guarded(job, i))
			}
			return err
		})
	}
	return group.Wait()
}

func guarded(job func(i int), i int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bug in hubsync: %v", cause)
		}
	}()
	job(i)
	return nil
}
