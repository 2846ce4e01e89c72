package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/nightly"
	"hubsync/internal/hub"
)

func newNightlyCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "nightly",
		Short: "Fetch, archive every machine's sessions, learn, and publish the results",
		Long: `Fetch, publish this machine's records, archive every machine's raw sessions, run
the learning pipeline on the remote's newest commit, and publish its report and
work items. What is checked out does not matter, and your edits are not published.

Exit code 1 means that the fetch or a mandatory phase failed, and 3 that only
publishing did. An unreachable host is a line in the report. On any machine but
the primary, or beside another nightly, it does nothing and exits 0.`,
		Example: "  hubsync nightly\n  hubsync nightly --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.open(hub.Find)
			if err != nil {
				return err
			}
			return app.printNight(nightly.Run(cmd.Context(), h, app.stderr))
		},
	}
}

func (a *app) printNight(outcome nightly.Outcome) error {
	a.warn(outcome.Notices...)
	switch {
	case outcome.Err != nil:
		return outcome.Err
	case outcome.Skipped != nil:
		return a.printSkipped(*outcome.Skipped)
	}
	night := outcome.Night
	for _, host := range night.Hosts {
		showHost(newScreen(a.stderr), host)
	}
	err := cmp.Or(a.printOutcome(night.Report, night), night.Failure)
	if err != nil || night.Unpublished == nil {
		return err
	}
	return partialError{night.Unpublished}
}

// catchUp is the rest of the hourly job, after a push that ended in pushErr.
func (a *app) catchUp(ctx context.Context, pushErr error) error {
	h, err := a.open(hub.Find)
	if err != nil {
		return cmp.Or(pushErr, err)
	}
	caught := nightly.CatchUp(ctx, h, pushErr == nil || errors.Is(pushErr, errPartial), a.stderr)
	for _, host := range caught.Hosts {
		showHost(newScreen(a.stderr), host)
	}
	a.warn(caught.Notices...)
	if caught.MadeUp == nil {
		return pushErr
	}
	a.progress("making up the missed nightly")
	return cmp.Or(a.printNight(*caught.MadeUp), pushErr)
}
