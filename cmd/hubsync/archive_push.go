package main

import (
	"errors"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/hint"
)

func newArchivePushCommand(app *app) *cobra.Command {
	var options archive.PushOptions
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Send this machine's sessions to the primary's archive",
		Long: `Send what is new in this machine's session folders to the archive, by running
hubsync on the primary over SSH. It also runs after turns and every hour.
An interrupted copy resumes. Exits 1 if the primary cannot be reached, and 3 if
it could not take everything.`,
		Example: "  hubsync archive push\n  hubsync archive push --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.openHub(cmd.Context(), needFleet)
			if err != nil {
				return err
			}
			bar := progressBar{w: app.stderr}
			if isTerminal(app.stderr) {
				options.Progress = bar.update
			}
			result, err := archive.Push(cmd.Context(), h, options)
			bar.remove()
			if h.IsPrimary() && errors.Is(err, archive.ErrNoChannel) {
				return app.printSkipped(hint.NoticeOf(err))
			} else if err != nil {
				return err
			}
			return app.showHosts(result, result)
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be sent, and change nothing")
	return cmd
}
