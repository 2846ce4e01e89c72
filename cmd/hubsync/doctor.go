package main

import (
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

func newDoctorCommand(app *app) *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that could fail silently, and say how to mend it",
		Long: `Check this checkout, its hooks and schedule, the remote and, on the primary,
every machine's SSH. Exit code 3 means that a check failed. Advice fails none.`,
		Example: `  hubsync doctor
  hubsync doctor --fix             also mend .gitignore, the hooks and the merge driver`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.open(hub.Find)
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
			refreshJoined(cmd.Context(), h)
			_, err = fleet.FollowConfig(cmd.Context(), h)
			h.Warnings = append(h.Warnings, hint.NoticesOf(err)...)
			verdict := doctor.Examine(cmd.Context(), h, options)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			app.nameHub(h)
			return app.printVerdict(verdict)
		},
	}
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "mend what is safe to mend")
	return cmd
}

func (a *app) printVerdict(verdict doctor.Verdict) error {
	err := a.print(verdict, func(s screen) {
		for _, check := range verdict.InUse() {
			switch {
			case check.Fixed:
				s.labelled(toneGood, "fixed", "%s", check.Name)
			case check.OK:
				s.labelled(toneGood, "ok   ", "%s", check.Name)
			}
		}
		showFindings(s, verdict)
	})
	if err == nil && !verdict.OK {
		return errPartial
	}
	return err
}

func showFindings(s screen, verdict doctor.Verdict) {
	for _, advice := range verdict.Advice() {
		s.notice(toneWarning, "note ", advice)
	}
	for _, problem := range verdict.Failing() {
		s.notice(toneBad, "FAIL ", problem)
	}
}
