// Package publish sends what waits on this machine to the remote: work items, then records.
package publish

import (
	"context"
	"fmt"

	"hubsync/gitsync"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/workqueue"
)

// Result is what a push or a pull did.
type Result struct {
	gitsync.Result
	Items []workqueue.Published `json:"items"` // work items that had been waiting
}

// Push sends waiting work items first, because an unconfirmed one can be in the way of the checkout.
func Push(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, options gitsync.PushOptions) (Result, error) {
	var result Result
	var itemsErr, err error
	if options.DryRun {
		result.Items, itemsErr = workqueue.Preview(h)
	} else {
		result.Items, itemsErr = workqueue.Publish(ctx, h, syncer)
	}
	// If the remote is the cause, the push must find that out too, and fail.
	options.Fetch = options.Fetch || itemsErr != nil
	result.Result, err = syncer.Push(ctx, options)
	if itemsErr != nil {
		result.Notices = append(result.Notices, hint.NoticeOf(fmt.Errorf("work items were not published: %w", itemsErr)))
		result.Partial = true
	}
	return result, err
}
