package publish

import (
	"context"
	"errors"
	"fmt"

	"hubsync/gitsync"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/workqueue"
)

// ItemResult is a work item that a person filed or moved.
type ItemResult struct {
	Item    workqueue.Item        // as it is now; the remote may have given it another id
	News    []workqueue.Published // what else went along, or became of it
	Notices []hint.Notice
	// Unpublished says why the change is in this checkout only. It is nil once the remote has it.
	Unpublished error
}

// NewItem files an item and publishes it.
func NewItem(ctx context.Context, h *hub.Hub, title string) (ItemResult, error) {
	item, err := workqueue.New(ctx, h, title)
	if err != nil {
		return ItemResult{}, err
	}
	return publishItem(ctx, h, item)
}

// MoveItem moves an item to a stage and publishes that. The checkout need not have the item yet.
func MoveItem(ctx context.Context, h *hub.Hub, id string, to workqueue.Stage) (ItemResult, error) {
	item, err := workqueue.FindOne(h.WorkingTree(), id)
	if errors.Is(err, workqueue.ErrNoItem) {
		item, err = findOnRemote(ctx, h, id, err)
	}
	if err != nil {
		return ItemResult{}, err
	}
	item, err = workqueue.Move(ctx, h, item, to)
	if err != nil {
		return ItemResult{}, err
	}
	return publishItem(ctx, h, item)
}

// findOnRemote looks for an item that was filed since this checkout last settled. Offline, the last fetch has to do.
func findOnRemote(ctx context.Context, h *hub.Hub, id string, notHere error) (workqueue.Item, error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return workqueue.Item{}, notHere
	}
	defer syncer.Close()
	fetchErr := syncer.Fetch(ctx)
	tip, err := syncer.Newest()
	if err != nil {
		return workqueue.Item{}, err
	}
	item, err := workqueue.FindOne(tip, id)
	if errors.Is(err, workqueue.ErrNoItem) && fetchErr != nil {
		return item, fmt.Errorf("%s is not in this checkout, and %w", id, fetchErr)
	}
	return item, err
}

func publishItem(ctx context.Context, h *hub.Hub, item workqueue.Item) (ItemResult, error) {
	var result ItemResult
	failure := result.publishQueue(ctx, h, item)
	item, err := workqueue.Current(context.WithoutCancel(ctx), h, item)
	result.Item = item
	switch {
	case failure == nil || !item.Waiting():
	case item.Unconfirmed:
		result.Unpublished = hint.With(fmt.Errorf("%s is unconfirmed: %w", item.ID, failure),
			"the next `hubsync push` that gets through confirms or renumbers it")
	default:
		result.Unpublished = hint.With(fmt.Errorf("%s has moved here only: %w", item.ID, failure),
			"the next `hubsync push` that gets through publishes it")
	}
	return result, err
}

func (r *ItemResult) publishQueue(ctx context.Context, h *hub.Hub, own workqueue.Item) error {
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
		// Nobody has seen the id that a new item had for a moment, but any other change of id is news.
		if item.Note != "" || item.Title != own.Title || item.Was != "" && !own.Unconfirmed {
			r.News = append(r.News, item)
		}
	}
	settled, err := syncer.Settle(ctx)
	r.Notices = append(settled.Warnings(), hint.NoticesOf(err)...)
	return nil
}
