package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"hubsync/gitsync"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

// ItemResult is the work items that a person filed or moved.
type ItemResult struct {
	Items   []workqueue.Item      // as they are now; the remote may have given one another id
	News    []workqueue.Published // what else went along, or became of them
	Notices []hint.Notice
	// Unpublished says why the change is in this checkout only. It is nil once the remote has it.
	Unpublished error
}

// NewItem files an item and publishes it.
func NewItem(ctx context.Context, h *hub.Hub, draft workqueue.Draft) (ItemResult, error) {
	item, err := workqueue.New(ctx, h, draft)
	if err != nil {
		return ItemResult{}, err
	}
	return publishItems(ctx, h, []workqueue.Item{item})
}

// MoveItems moves items to a stage and publishes that as one commit. The
// checkout need not have them yet. If an id names no item, none is moved.
func MoveItems(ctx context.Context, h *hub.Hub, ids []string, to workqueue.Stage, reason string) (ItemResult, error) {
	items, err := findItems(ctx, h, ids)
	if err != nil {
		return ItemResult{}, err
	}
	for i, item := range items {
		items[i], err = workqueue.Move(ctx, h, item, to, reason)
		if err != nil {
			return ItemResult{}, err
		}
	}
	if to == workqueue.Rejected {
		if err := dropFindings(ctx, h, items); err != nil {
			return ItemResult{}, err
		}
	}
	result, err := publishItems(ctx, h, items)
	if to == workqueue.Rejected && err == nil && result.Unpublished == nil {
		result.Notices = append(result.Notices, hint.NoticesOf(ShareLessons(ctx, h))...)
	}
	for _, item := range result.Items {
		result.Notices = append(result.Notices, hint.NoticesOf(workqueue.FollowMove(ctx, h, item))...)
	}
	return result, err
}

func findItems(ctx context.Context, h *hub.Hub, ids []string) ([]workqueue.Item, error) {
	here, _, err := workqueue.Read(h.WorkingTree())
	if err != nil {
		return nil, err
	}
	there := sync.OnceValues(func() ([]workqueue.Item, error) { return remoteQueue(ctx, h) })
	var items []workqueue.Item
	for _, id := range ids {
		item, err := workqueue.OneNamed(here, id)
		if errors.Is(err, workqueue.ErrNoItem) {
			fetched, fetchErr := there()
			item, err = workqueue.OneNamed(fetched, id)
			if errors.Is(err, workqueue.ErrNoItem) && fetchErr != nil {
				err = fmt.Errorf("%s is not in this checkout, and %w", id, fetchErr)
			}
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(items, func(named workqueue.Item) bool { return named.Path == item.Path }) {
			items = append(items, item)
		}
	}
	return items, nil
}

// remoteQueue has the items that were filed since this checkout was last updated.
// Offline it returns those of the last fetch, with the error.
func remoteQueue(ctx context.Context, h *hub.Hub) ([]workqueue.Item, error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		// A hub without a remote has no other items.
		return nil, nil
	}
	defer syncer.Close()
	fetchErr := syncer.Fetch(ctx)
	tip, err := syncer.Newest()
	if err != nil {
		return nil, err
	}
	items, _, err := workqueue.Read(tip)
	return items, cmp.Or(err, fetchErr)
}

func publishItems(ctx context.Context, h *hub.Hub, items []workqueue.Item) (ItemResult, error) {
	var result ItemResult
	failure := result.publishQueue(ctx, h, items)
	var waiting []string
	unconfirmed := false
	for _, item := range items {
		item, err := workqueue.Current(context.WithoutCancel(ctx), h, item)
		if err != nil {
			return result, err
		}
		result.Items = append(result.Items, item)
		if item.Waiting() {
			waiting = append(waiting, item.ID)
			unconfirmed = item.Unconfirmed
		}
	}
	switch {
	case failure == nil || len(waiting) == 0:
	case len(waiting) > 1:
		result.Unpublished = hint.With(fmt.Errorf("%s have moved here only: %w", strings.Join(waiting, ", "), failure),
			"the next `hubsync push` that gets through publishes them")
	case unconfirmed:
		result.Unpublished = hint.With(fmt.Errorf("%s is unconfirmed: %w", waiting[0], failure),
			"the next `hubsync push` that gets through confirms or renumbers it")
	default:
		result.Unpublished = hint.With(fmt.Errorf("%s has moved here only: %w", waiting[0], failure),
			"the next `hubsync push` that gets through publishes it")
	}
	return result, nil
}

func (r *ItemResult) publishQueue(ctx context.Context, h *hub.Hub, own []workqueue.Item) error {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	published, err := workqueue.Publish(ctx, h, syncer)
	if err != nil || len(published) == 0 {
		return err
	}
	for _, item := range published {
		i := slices.IndexFunc(own, func(asked workqueue.Item) bool { return asked.Title == item.Title })
		// Nobody has seen the id that a new item had for a moment, but any other change of id is news.
		isNews := i < 0 || item.Note != "" || item.Was != "" && !own[i].Unconfirmed
		if isNews {
			r.News = append(r.News, item)
		}
	}
	updated, err := syncer.UpdateCheckout(ctx)
	r.Notices = append(updated.Warnings(), hint.NoticesOf(err)...)
	return nil
}
