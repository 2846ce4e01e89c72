package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
)

func newWrkListCommand(app *app) *cobra.Command {
	var filter workqueue.Filter
	var limit uint
	cmd := &cobra.Command{
		Use:   "list [WORD]...",
		Short: "List the open items, newest first",
		Example: `  hubsync wrk list
  hubsync wrk list tide --priority high,critical
  hubsync wrk list --status done --limit 10`,
		RunE: func(cmd *cobra.Command, words []string) error {
			filter.Words = words
			items, err := app.listItems(cmd.Context(), filter)
			if err != nil {
				return err
			}
			shown := items
			if limit > 0 {
				shown = items[:min(limit, uint(len(items)))]
			}
			return app.print(itemList{shown}, func(s screen) {
				showItems(s, shown)
				switch {
				case len(shown) < len(items):
					s.line("and %d more", len(items)-len(shown))
				case len(items) > 0:
				case len(words)+len(filter.Statuses)+len(filter.Priorities)+len(filter.Sources) > 0:
					s.line("No items match.")
				default:
					s.line("No open items.")
				}
			})
		},
	}
	cmd.Flags().BoolVar(&filter.All, "all", false, "list finished items too")
	cmd.Flags().StringSliceVar(&filter.Statuses, "status", nil, "only items with this `STATUS`, such as working or done")
	cmd.Flags().StringSliceVar(&filter.Priorities, "priority", nil, "only items with this `PRIORITY`")
	cmd.Flags().StringSliceVar(&filter.Sources, "source", nil, "only items whose source holds `TEXT`")
	cmd.Flags().UintVar(&limit, "limit", 0, "show the newest `N`")
	return cmd
}

func (a *app) listItems(ctx context.Context, filter workqueue.Filter) ([]workqueue.Item, error) {
	h, err := a.open(hub.OpenFolder)
	if err != nil {
		return nil, err
	}
	state := fleet.OpenNewest(ctx, h)
	items, notices, err := state.Items()
	a.warn(notices...)
	return filter.Select(items), err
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
}

func (a *app) completeOpenItems(
	cmd *cobra.Command, _ []string, _ string,
) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	// Outside a hub there is nothing to offer.
	items, _ := a.listItems(cmd.Context(), workqueue.Filter{})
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
			h, err := app.open(hub.OpenFolder)
			if err != nil {
				return err
			}
			state := fleet.OpenNewest(cmd.Context(), h)
			items, _, err := state.Items()
			if err == nil {
				items, err = workqueue.Named(items, args[0])
			}
			if err != nil {
				return err
			}
			item := items[0]
			if err := item.Unread(); err != nil {
				return hint.With(fmt.Errorf("read %s: %w", item.Path, err),
					"open the file itself, and move what makes it large to %s/assets", hub.QueueDir)
			}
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
			h, err := app.open(hub.OpenFolder)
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
