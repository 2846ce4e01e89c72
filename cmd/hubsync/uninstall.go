package main

import (
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/setup"
)

func newUninstallCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove hubsync's hooks, merge driver and schedule",
		Long: `Remove hubsync's own entries from .claude/settings.json, .gitattributes, the git
config and the scheduler. Everything else stays: other hooks, the config, the
.gitignore rules that keep raw sessions private, records, items and the archive.`,
		Example: "  hubsync uninstall",
		GroupID: groupSetup,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.locateHub()
			if err != nil {
				return err
			}
			changes, err := setup.Uninstall(cmd.Context(), h)
			if err != nil {
				return err
			}
			return app.print(struct {
				Changes []setup.Change `json:"changes"`
			}{changes}, func(s screen) {
				for _, c := range changes {
					s.labelled(toneGood, "changed", "%s: %s", c.Path, c.What)
				}
				if len(changes) == 0 {
					s.line("hubsync has no entries here.")
				}
			})
		},
	}
}
