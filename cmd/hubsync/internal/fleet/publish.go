package fleet

import (
	"context"
	"fmt"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

// This file sends what waits on this machine to the remote: work items, then records.

// Result is what a push or a pull did.
type Result struct {
	gitsync.Result
	Items []workqueue.Published `json:"items"` // work items that had been waiting

	aboutFollowed []hint.Notice // which are among the Notices
}

// Push sends waiting work items first, because an unconfirmed one can be in the way of the checkout.
func Push(ctx context.Context, h *hub.Hub, syncer *gitsync.Syncer, options gitsync.PushOptions) (Result, error) {
	var items []workqueue.Published
	var itemsErr error
	if options.StateOnly || options.FromSession {
		syncer.Unattended()
	}
	switch {
	case options.DryRun:
		items, itemsErr = workqueue.Preview(h)
	case syncer.LeavesCheckout(options):
		// Publishing an item rewrites its file, so that waits for a push that no session started.
	default:
		items, itemsErr = workqueue.Publish(ctx, h, syncer)
	}
	// If the remote is the cause, the push must find that out too, and fail.
	options.Fetch = options.Fetch || itemsErr != nil
	result, err := pushWithFollowed(ctx, h, syncer, options)
	result.Items = items
	if err == nil && !options.DryRun {
		result.syncForgotten(ctx, h, syncer, true)
		result.syncLessons(ctx, h, syncer, true)
	}
	if itemsErr != nil {
		result.Notices = append(result.Notices, hint.NoticeOf(fmt.Errorf("work items were not published: %w", itemsErr)))
		result.Partial = true
	}
	return result, err
}
