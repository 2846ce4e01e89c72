package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/publish"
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
			return app.changeQueue(func(h *hub.Hub) (publish.ItemResult, error) {
				return publish.NewItem(cmd.Context(), h, title)
			})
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
			return app.changeQueue(func(h *hub.Hub) (publish.ItemResult, error) {
				return publish.MoveItem(cmd.Context(), h, args[0], to)
			})
		},
	}
}

// changeQueue files or moves an item, and shows what became of it.
func (a *app) changeQueue(change func(*hub.Hub) (publish.ItemResult, error)) error {
	h, err := a.openRepository()
	if err != nil {
		return err
	}
	result, err := change(h)
	for _, other := range result.News {
		a.progress("%s", other)
	}
	a.warn(result.Notices...)
	if err != nil {
		return err
	}
	item := result.Item
	err = a.print(item, func(s screen) {
		s.labelled(toneGood, item.ID, "%s: %s\n  %s", item.Status, item.Title, item.Path)
	})
	if err == nil && result.Unpublished != nil {
		return partialError{result.Unpublished}
	}
	return err
}
