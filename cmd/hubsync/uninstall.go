package main

import (
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/setup"
)

func newUninstallCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove hubsync's hooks, MCP server, merge driver and schedule",
		Long: `Undo "init" or "join" on this machine: remove hubsync's own entries from each
agent's settings, .gitattributes, the git config and the scheduler. Everything else
stays: other hooks, the config, the .gitignore rules that keep raw sessions private,
records, items, the archive and a joined hub's clone. Nothing is published.`,
		Example: "  hubsync uninstall",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.open(setup.FindInstalled)
			if err != nil {
				return err
			}
			result, err := setup.Uninstall(cmd.Context(), h)
			if err != nil {
				return err
			}
			defer app.warn(result.Notices...)
			return app.print(result, func(s screen) {
				showChanges(s, result.Changes, false)
				if len(result.Changes) == 0 {
					s.line("hubsync has no entries here.")
				}
			})
		},
	}
}
