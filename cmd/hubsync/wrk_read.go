package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/newest"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/workqueue"
)

func newWrkListCommand(app *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open items",
		Example: "  hubsync wrk list\n  hubsync wrk list --all --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			items, err := app.listItems(cmd.Context(), all)
			if err != nil {
				return err
			}
			return app.print(struct {
				Items []workqueue.Item `json:"items"`
			}{items}, func(s screen) { showItems(s, items) })
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list finished items too")
	return cmd
}

func (a *app) listItems(ctx context.Context, all bool) ([]workqueue.Item, error) {
	h, err := a.openFolder()
	if err != nil {
		return nil, err
	}
	state := newest.Open(ctx, h)
	defer state.Close()
	list := state.OpenItems
	if all {
		list = state.Items
	}
	items, notices, err := list(ctx)
	a.warn(notices...)
	return items, err
}

func showItems(s screen, items []workqueue.Item) {
	for _, item := range items {
		title := text.Cut(text.Line(item.Title), 80)
		if item.Unconfirmed {
			title += " (unconfirmed)"
		}
		s.labelled(toneHeading, fmt.Sprintf("%-8s", text.Line(item.ID)), " %-8s  %-6s  %s", text.Line(item.Status),
			text.Line(cmp.Or(item.Priority, "-")), title)
	}
	if len(items) == 0 {
		s.line("No open items.")
	}
}

func (a *app) completeOpenItems(
	cmd *cobra.Command, _ []string, _ string,
) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	// Outside a hub there is nothing to offer.
	items, _ := a.listItems(cmd.Context(), false)
	for _, item := range items {
		ids = append(ids, cobra.CompletionWithDesc(text.Line(item.ID), text.Line(item.Title)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func newWrkShowCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Print an item",
		Example:           "  hubsync wrk show WRK-042",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: app.completeOpenItems,
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openFolder()
			if err != nil {
				return err
			}
			state := newest.Open(cmd.Context(), h)
			defer state.Close()
			items, _, err := state.Items(cmd.Context())
			if err == nil {
				items, err = workqueue.Named(items, args[0])
			}
			if err != nil {
				return err
			}
			item := items[0]
			for _, other := range items[1:] {
				app.warn(hint.Notice{
					Message: fmt.Sprintf("this is %s, and %s has the same id", item.Path, other.Path),
					Next:    "hubsync wrk show " + strings.TrimPrefix(other.Path, hub.QueueDir+"/"),
				})
			}
			return app.print(struct {
				workqueue.Item
				Body string `json:"body"`
			}{item, item.Body}, func(s screen) {
				s.line("%s", cmp.Or(strings.TrimSuffix(item.Text(), "\n"), item.Path+" is empty: it only reserves the id."))
			})
		},
	}
}

func newWrkCheckCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Find duplicate ids, a lagging last_id and unreadable frontmatter; exit 3 if there are any",
		Example: "  hubsync wrk check --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			h, err := app.openFolder()
			if err != nil {
				return err
			}
			audit, err := workqueue.Check(h.WorkingTree())
			if err == nil {
				err = app.print(audit, func(s screen) { showAudit(s, audit) })
			}
			if err == nil && (audit.Lagging() || len(audit.Duplicates)+len(audit.Unreadable) > 0) {
				return errPartial
			}
			return err
		},
	}
}

func showAudit(s screen, audit workqueue.Audit) {
	s.line("%s, highest id %d, last_id %d, %s", text.Count(audit.Files, "file"), audit.HighestID, audit.LastID,
		text.Count(len(audit.Duplicates), "duplicate id"))
	for _, duplicate := range audit.Duplicates {
		s.labelled(toneWarning, "duplicate", "%s: %s", duplicate.ID,
			strings.ReplaceAll(strings.Join(duplicate.Paths, ", "), hub.QueueDir+"/", ""))
	}
	if len(audit.Duplicates) > 0 {
		s.line("  next: delete the copies that a move left behind, and give the other items new ids")
	}
	if audit.Lagging() {
		s.notice(toneWarning, "lagging", hint.Notice{
			Message: fmt.Sprintf("last_id is below %d, so a script that trusts it would take an id twice", audit.HighestID),
			Next:    "the next `hubsync wrk new` corrects it",
		})
	}
	for _, damage := range audit.Unreadable {
		s.notice(toneWarning, "unreadable", hint.Notice{Message: damage.String(), Next: "correct the file"})
	}
}
