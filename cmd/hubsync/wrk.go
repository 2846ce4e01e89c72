package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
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
		},
		newWrkNewCommand(app),
		newWrkListCommand(app),
		newWrkShowCommand(app),
		newWrkCheckCommand(app),
		newWrkStartCommand(app),
		newWrkCloseCommand(app, "done", "Close items as finished", workqueue.Done),
		newWrkCloseCommand(app, "reject", "Close items as not worth doing, and drop their findings and lessons",
			workqueue.Rejected),
	)
}

func newWrkNewCommand(app *app) *cobra.Command {
	var draft workqueue.Draft
	var bodyFile string
	cmd := &cobra.Command{
		Use:   "new TITLE",
		Short: "File an item under an id that no other machine has",
		Example: `  hubsync wrk new 'Cache the tide table'
  hubsync wrk new 'Cache the tide table' --priority high --body 'It is fetched on every call.'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			draft.Title = strings.Join(words, " ")
			draft.Priority = strings.ToLower(draft.Priority)
			if err := draft.Check(); err != nil {
				return usageError{err}
			}
			if bodyFile != "" {
				body, err := app.readBody(bodyFile)
				if err != nil {
					return hint.With(fmt.Errorf("read the body: %w", err), "name a text file, or give the text with --body")
				}
				draft.Body = string(text.Clean(body))
			}
			return app.changeQueue(cmd.Context(), false, func(h *hub.Hub) (fleet.ItemResult, error) {
				return fleet.NewItem(cmd.Context(), h, draft)
			})
		},
	}
	cmd.Flags().StringVar(&draft.Priority, "priority", "medium", "one of "+strings.Join(workqueue.Priorities(), ", "))
	cmd.Flags().StringVar(&draft.Body, "body", "", "the item's `TEXT`, in Markdown")
	cmd.Flags().StringVar(&bodyFile, "body-file", "", "read the text from `FILE`, or from stdin for -")
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
	return cmd
}

func (a *app) readBody(file string) ([]byte, error) {
	const limit = workqueue.MaxItemBytes / 2
	if file == "-" {
		return files.ReadAll(a.stdin, limit)
	}
	return files.ReadPath(a.typedPath(file), limit)
}

func newWrkStartCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:               "start ID",
		Short:             "Mark an item as being worked on, and credit the sessions that follow to it",
		Example:           "  hubsync wrk start WRK-042",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: app.completeOpenItems,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return app.changeQueue(cmd.Context(), false, func(h *hub.Hub) (fleet.ItemResult, error) {
				return fleet.MoveItems(cmd.Context(), h, ids, workqueue.Working, "")
			})
		},
	}
}

func newWrkCloseCommand(app *app, verb, short string, to workqueue.Stage) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:               verb + " ID...",
		Short:             short,
		Example:           "  hubsync wrk " + verb + " WRK-042 WRK-043 --reason 'The new importer covers both'",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: app.completeOpenItems,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return app.changeQueue(cmd.Context(), len(ids) > 1, func(h *hub.Hub) (fleet.ItemResult, error) {
				return fleet.MoveItems(cmd.Context(), h, ids, to, reason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "keep `TEXT` in each item, to say why")
	return cmd
}

// itemList is the JSON document of several items.
type itemList struct {
	Items []workqueue.Item `json:"items"`
}

// changeQueue files or moves items, and shows what became of them.
func (a *app) changeQueue(
	ctx context.Context, several bool, change func(*hub.Hub) (fleet.ItemResult, error),
) error {
	h, err := a.openHub(ctx, needGit)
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
	var document any = result.Items[0]
	if several {
		document = itemList{result.Items}
	}
	err = a.print(document, func(s screen) {
		for _, item := range result.Items {
			s.labelled(toneGood, item.ID, "%s: %s\n  %s", item.Status, item.Title, item.Path)
		}
	})
	if err == nil && result.Unpublished != nil {
		return partialError{result.Unpublished}
	}
	return err
}
