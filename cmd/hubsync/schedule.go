package main

import (
	"context"
	"errors"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/schedule"
)

func newScheduleCommand(app *app) *cobra.Command {
	subcommand := func(use, short string, act func(context.Context, schedule.Scheduler, schedule.Job) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  hubsync schedule " + use, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return runSchedule(cmd.Context(), app, use == "install", act)
			},
		}
	}
	return parent(&cobra.Command{
		Use:   "schedule",
		Short: "Run hubsync unattended, through cron or Task Scheduler",
		Long: `The primary runs the nightly at 22:00. Every other machine runs a catch-up
"push --state-only" each hour. Other entries of the scheduler are kept.`,
		Example: "  hubsync schedule install\n  hubsync schedule show",
		GroupID: groupSetup,
	},
		subcommand("install", "Add or update this hub's entry",
			func(ctx context.Context, s schedule.Scheduler, job schedule.Job) error { return s.Install(ctx, job) }),
		subcommand("show", "Show this hub's entry and where its log is",
			func(context.Context, schedule.Scheduler, schedule.Job) error { return nil }),
		subcommand("remove", "Remove this hub's entry",
			func(ctx context.Context, s schedule.Scheduler, _ schedule.Job) error { return s.Remove(ctx) }),
	)
}

type scheduleResult struct {
	Installed bool            `json:"installed"`
	Entry     *schedule.Entry `json:"entry,omitempty"`
	Job       schedule.Job    `json:"job"` // what install would add
}

func runSchedule(
	ctx context.Context,
	app *app,
	needsRole bool,
	act func(context.Context, schedule.Scheduler, schedule.Job) error,
) error {
	h, err := app.openHub()
	if err == nil && needsRole {
		err = h.RequireConfig()
	}
	if err != nil {
		return err
	}
	job, err := schedule.JobFor(h)
	if err != nil {
		return err
	}
	scheduler := schedule.For(h)
	if err := act(ctx, scheduler, job); err != nil {
		return err
	}
	entry, err := scheduler.Installed(ctx)
	if err != nil && !errors.Is(err, schedule.ErrUnavailable) {
		return err
	}
	return app.print(scheduleResult{entry != nil, entry, job}, func(s screen) {
		if entry == nil {
			s.line("Nothing is scheduled. `hubsync schedule install` would run, %s:\n  %s", job.When,
				shellquote.Join(job.Command...))
			return
		}
		s.line("Scheduled:\n  %s\nLog: %s", entry.Text, job.Log)
	})
}
