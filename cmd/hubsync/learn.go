package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/nightly"
	"hubsync/internal/hub"
	"hubsync/pipeline"
)

func newLearnCommand(app *app) *cobra.Command {
	var options pipeline.Options
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Analyse the records in this checkout, file work items and write a report",
		Long: `Run the learning pipeline on the working tree, without the network. Its report,
items and other changes stay in the checkout until the next push.

It runs on the primary only. A dry run works anywhere, and writes nothing.

Phases: 1 insights, 2 reflect, 3 knowledge, 4 improve, 5 correction trends,
6 feedback, 7 candidates, 8 report review, 9 coverage audit, 10 report.`,
		Example: `  hubsync learn --dry-run          see tonight's report now
  hubsync learn --phase 9          audit skill coverage, though it is not Sunday
  hubsync learn --all-history      apply the rules to every archived session`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runLearn(cmd.Context(), app, options) },
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the report and write nothing")
	cmd.Flags().IntSliceVar(&options.Phases, "phase", nil, "run only phase `N` and the report (repeatable)")
	cmd.Flags().BoolVar(&options.AllHistory, "all-history", false, "read sessions of any age")
	return cmd
}

func runLearn(ctx context.Context, app *app, options pipeline.Options) error {
	for _, number := range options.Phases {
		if number < 1 || number > pipeline.LastPhase {
			return usageError{fmt.Errorf("there is no phase %d: they run from 1 to %d", number, pipeline.LastPhase)}
		}
	}
	h, err := app.open(hub.OpenFolder)
	if err != nil {
		return err
	}
	result, skipped, err := nightly.Learn(ctx, h, options)
	if err != nil {
		return err
	}
	if skipped != nil {
		return app.printSkipped(*skipped)
	}
	return errors.Join(result.Err, app.printOutcome(result.Report, result.Report))
}
