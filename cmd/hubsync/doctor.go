package main

import (
	"slices"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/doctor"
)

func newDoctorCommand(app *app) *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that could fail silently, and say how to mend it",
		Long: `Check this checkout, its hooks and schedule, the remote and, on the primary,
every machine's SSH. Exit code 3 means that a check failed.`,
		Example: `  hubsync doctor
  hubsync doctor --fix             also mend .gitignore, the hooks and the merge driver`,
		GroupID: groupDaily,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.locateHub()
			if err == nil {
				err = h.RequireRepository()
			}
			if err == nil {
				// Its warnings are a check of their own.
				err = h.LoadConfig()
			}
			if err != nil {
				return err
			}
			checks := doctor.Examine(cmd.Context(), h, options)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return app.printChecks(checks)
		},
	}
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "mend what is safe to mend")
	return cmd
}

func (a *app) printChecks(checks []doctor.Check) error {
	healthy := !slices.ContainsFunc(checks, func(check doctor.Check) bool { return !check.OK })
	err := a.print(struct {
		OK     bool           `json:"ok"`
		Checks []doctor.Check `json:"checks"`
	}{healthy, checks}, func(s screen) {
		for _, check := range checks {
			switch {
			case check.Fixed:
				s.labelled(toneGood, "fixed", "%s", check.Name)
			case check.OK:
				s.labelled(toneGood, "ok   ", "%s", check.Name)
			}
		}
		for _, problem := range doctor.Failing(checks) {
			s.notice(toneBad, "FAIL ", problem)
		}
	})
	if err == nil && !healthy {
		return errPartial
	}
	return err
}
