package main

import (
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/internal/hub"
)

func newPushCommand(app *app) *cobra.Command {
	var options gitsync.PushOptions
	var catchUp bool
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Publish this machine's records and your unpushed commits",
		Long: `Publish this machine's records, redacted and merged with the remote's, and replay
your unpushed commits. Then bring the checkout up to date, if that is safe.
Uncommitted work outside the state folders is never touched or published.

Exit code 3 means that a file or a removal was held, or commits were not replayed.`,
		Example: `  hubsync push
  hubsync push --state-only       leave your commits alone, and fetch
  hubsync push --dry-run          see what waits, without the network`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var opened *hub.Hub
			err := app.sync(cmd.Context(), "nothing to publish",
				func(h *hub.Hub, syncer *gitsync.Syncer) (fleet.Result, error) {
					opened = h
					return fleet.Push(cmd.Context(), h, syncer, options)
				})
			if catchUp && !options.DryRun {
				return app.catchUp(cmd.Context(), err)
			}
			sessionEnded := options.FromSession && !options.Fetch
			if sessionEnded && opened != nil {
				fleet.SendTranscripts(cmd.Context(), opened)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.StateOnly, "state-only", false, "publish no commits of yours")
	flags.BoolVar(&catchUp, "catch-up", false,
		"then see to the archive and make up a missed nightly, as the hourly job does")
	flags.BoolVar(&options.AllowDeletes, "allow-deletes", false, "also publish the removal of records and state files")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would be published, and change nothing")
	flags.BoolVar(&options.FromSession, "from-hook", false, "leave the working tree and HEAD alone")
	flags.BoolVar(&options.Fetch, "and-pull", false, "fetch even if there is nothing to publish")
	flags.Lookup("from-hook").Hidden, flags.Lookup("and-pull").Hidden = true, true
	return cmd
}
