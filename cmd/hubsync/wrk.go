package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/gitsync"
	"hubsync/internal/change"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/workqueue"
)

func newWrkCommand(app *app) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:   "wrk",
			Short: "File, list and move work items",
			Long: `Work items are Markdown files in .claude/work-queue. Filing or moving one publishes
it at once. Offline it waits for the next push, and the command exits 3.

An ID is WRK-042, 42, or a file such as done/WRK-042.md.`,
			Example: "  hubsync wrk new 'Cache the tide table'\n  hubsync wrk list\n  hubsync wrk done WRK-042",
			GroupID: groupDaily,
		},
		newWrkNewCommand(app),
		newWrkListCommand(app),
		newWrkShowCommand(app),
		newWrkCheckCommand(app),
		newWrkMoveCommand(app, "start", "Mark an item as being worked on", workqueue.Working),
		newWrkMoveCommand(app, "done", "Close an item as finished", workqueue.Done),
		newWrkMoveCommand(app, "reject", "Close an item as not worth doing, so the pipeline never files it again",
			workqueue.Rejected),
	)
}

func newWrkNewCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "new TITLE",
		Short:   "File an item under an id that no other machine has",
		Example: "  hubsync wrk new 'Cache the tide table'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			title := strings.Join(words, " ")
			if err := workqueue.CheckTitle(title); err != nil {
				return usageError{err}
			}
			return app.changeQueue(cmd.Context(),
				func(h *hub.Hub) (workqueue.Item, error) { return workqueue.New(cmd.Context(), h, title) })
		},
	}
}

func newWrkMoveCommand(app *app, verb, short string, to workqueue.Stage) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " ID",
		Short:             short,
		Example:           "  hubsync wrk " + verb + " WRK-042",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: app.completeOpenItems,
		RunE: func(cmd *cobra.Command, args []string) error {
			return app.changeQueue(cmd.Context(), func(h *hub.Hub) (workqueue.Item, error) {
				item, err := workqueue.FindOne(h.WorkingTree(), args[0])
				if errors.Is(err, workqueue.ErrNoItem) {
					item, err = findOnRemote(cmd.Context(), h, args[0], err)
				}
				if err != nil {
					return item, err
				}
				return workqueue.Move(cmd.Context(), h, item, to)
			})
		},
	}
}

// findOnRemote looks for an item that was filed since this checkout last settled.
func findOnRemote(ctx context.Context, h *hub.Hub, id string, notHere error) (item workqueue.Item, err error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return item, notHere
	}
	defer syncer.Close()
	err = syncer.Publish(ctx, func(tip change.Snapshot) (change.Set, error) {
		item, err = workqueue.FindOne(tip, id)
		return change.Set{}, err
	})
	if errors.Is(err, gitsync.ErrUnreachable) {
		err = fmt.Errorf("%s is not in this checkout, and %w", id, err)
	}
	return item, err
}

// changeQueue makes a change in the working tree, publishes it, and shows what became of the item.
func (a *app) changeQueue(ctx context.Context, edit func(*hub.Hub) (workqueue.Item, error)) error {
	h, err := a.openHub()
	if err == nil {
		err = h.RequireRepository()
	}
	if err != nil {
		return err
	}
	item, err := edit(h)
	if err != nil {
		return err
	}
	unpublished := a.publishQueue(ctx, h, item)
	item, err = workqueue.Current(context.WithoutCancel(ctx), h, item)
	if err != nil {
		return err
	}
	if err := a.print(item,
		func(s screen) { s.labelled(toneGood, item.ID, "%s: %s\n  %s", item.Status, item.Title, item.Path) }); err != nil {
		return err
	}
	switch {
	case unpublished == nil || !item.Waiting():
		return nil
	case item.Unconfirmed:
		return partialError{hint.With(fmt.Errorf("%s is unconfirmed: %w", item.ID, unpublished),
			"the next `hubsync push` that gets through confirms or renumbers it")}
	}
	return partialError{
		hint.With(fmt.Errorf("%s has moved here only: %w", item.ID, unpublished),
			"the next `hubsync push` that gets through publishes it"),
	}
}

func (a *app) publishQueue(ctx context.Context, h *hub.Hub, own workqueue.Item) error {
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
			a.progress("%s", item)
		}
	}
	settled, err := syncer.Settle(ctx)
	if a.warn(settled.Warnings()...); err != nil {
		a.warn(hint.NoticeOf(err))
	}
	return nil
}
