package main

import (
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/hub"
)

func newPullCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "pull",
		Short: "Bring the checkout up to date, keeping your edits and unpublished records",
		Long: `Fetch, and bring the checkout up to date. Your edits and unpublished records stay.

Exit code 3 means that something was in the way, and the checkout was left as it was.`,
		Example: "  hubsync pull",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return app.sync(cmd.Context(), "already up to date",
				func(h *hub.Hub, syncer *gitsync.Syncer) (fleet.Result, error) {
					return fleet.Pull(cmd.Context(), h, syncer)
				})
		},
	}
}
