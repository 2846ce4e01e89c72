package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/base/text"
)

func newMachineCommand(app *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "machine",
		Short:   "List the fleet's machines, retire one, or change the primary",
		Example: "  hubsync machine list\n  hubsync machine promote desk\n  hubsync machine retire old-laptop",
	}, newMachineListCommand(app), newMachineRetireCommand(app), newMachinePromoteCommand(app))
}

func newMachineListCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show each machine's role, version of hubsync, last push and last archive",
		Example: "  hubsync machine list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.openHub(cmd.Context(), needGit, needFleet)
			if err != nil {
				return err
			}
			if err := h.RequireConfig(); err != nil {
				return err
			}
			members, problems := doctor.Members(cmd.Context(), h)
			defer app.warn(problems...)
			return app.print(struct {
				Machines []doctor.Member `json:"machines"`
			}{members}, func(s screen) { showMembers(s, members, h.Now()) })
		},
	}
}

func showMembers(s screen, members []doctor.Member, now time.Time) {
	rows := [][]string{{"machine", "role", "hubsync", "last push", "last archive"}}
	for _, m := range members {
		rows = append(rows,
			[]string{m.Name, m.Role, cmp.Or(m.Version, "unknown"), text.Ago(now, m.LastPush), describeArchive(m.Machine, now)})
	}
	s.columns(rows)
}

func newMachineRetireCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "retire NAME",
		Short:   "Take a machine out of the fleet; its records and archived sessions stay",
		Example: "  hubsync machine retire old-laptop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context(), needGit)
			if err != nil {
				return err
			}
			edit, err := setup.Retire(cmd.Context(), h, args[0])
			if err != nil {
				return err
			}
			return app.printSteps(edit, []string{
				"If " + args[0] + " is still in use, run `hubsync uninstall` there. Its records and archived sessions stay.",
			}, "")
		},
	}
}

func newMachinePromoteCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "promote NAME",
		Short:   "Make a machine the primary, and say how to bring the archive along",
		Example: "  hubsync machine promote desk",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context(), needGit)
			if err != nil {
				return err
			}
			edit, steps, err := setup.Promote(cmd.Context(), h, args[0])
			if err != nil {
				return err
			}
			return app.printSteps(edit, steps, h.Config.Primary+" is the primary already.")
		},
	}
}

// printSteps is printEdit with what is left for the user to do.
func (a *app) printSteps(edit setup.Edit, steps []string, idle string) error {
	err := a.printEdit(edit, struct {
		setup.Edit
		Next []string `json:"next"`
	}{edit, steps}, idle)
	if !a.json && len(steps) > 0 {
		s := newScreen(a.stdout)
		s.line("\nNext:")
		for _, step := range steps {
			s.line("- %s", step)
		}
	}
	return err
}
