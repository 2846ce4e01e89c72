package main

import (
	"context"
	"errors"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/internal/hub"
)

func newScheduleCommand(app *app) *cobra.Command {
	subcommand := func(use, short string, act func(context.Context, *hub.Hub) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  hubsync schedule " + use, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				h, err := app.openHub(cmd.Context(), needGit, needNewestConfig)
				if err == nil {
					err = act(cmd.Context(), h)
				}
				if err != nil {
					return err
				}
				return app.printSchedule(cmd.Context(), h)
			},
		}
	}
	return parent(&cobra.Command{
		Use:   "schedule",
		Short: "Run hubsync unattended, through cron, systemd, launchd or Task Scheduler",
		Long: `Every machine catches up each hour: it publishes, fetches and sees to its archive.
The primary also runs the nightly at 22:00. Other entries of the scheduler are kept.`,
		Example: "  hubsync schedule install\n  hubsync schedule show",
	},
		subcommand("install", "Add or update this hub's entries", func(ctx context.Context, h *hub.Hub) error {
			if err := h.RequireConfig(); err != nil {
				return err
			}
			notices, err := schedule.Install(ctx, h)
			app.warn(notices...)
			return err
		}),
		subcommand("show", "Show this hub's entries and where their log is",
			func(context.Context, *hub.Hub) error { return nil }),
		subcommand("remove", "Remove this hub's entries", func(ctx context.Context, h *hub.Hub) error {
			_, err := schedule.Remove(ctx, h)
			return err
		}),
	)
}

type scheduleResult struct {
	Installed bool             `json:"installed"`
	Entries   []schedule.Entry `json:"entries"`
	Jobs      []schedule.Job   `json:"jobs"` // what install would add
	// The first of each: the nightly on the primary, and the catch-up elsewhere.
	Entry *schedule.Entry `json:"entry,omitempty"`
	Job   schedule.Job    `json:"job"`
}

func (a *app) printSchedule(ctx context.Context, h *hub.Hub) error {
	jobs, err := schedule.JobsFor(h)
	if err != nil {
		return err
	}
	entries, err := schedule.Installed(ctx, h)
	if err != nil && !errors.Is(err, schedule.ErrUnavailable) {
		return err
	}
	result := scheduleResult{Entries: []schedule.Entry{}, Jobs: jobs, Job: jobs[0]}
	if len(entries) > 0 {
		result.Installed, result.Entries, result.Entry = true, entries, &entries[0]
	}
	return a.print(result, func(s screen) {
		if !result.Installed {
			s.line("Nothing is scheduled. `hubsync schedule install` would run:")
			for _, job := range jobs {
				s.line("%s:\n  %s", job.When, shellquote.Join(job.Command...))
			}
			return
		}
		s.line("Scheduled:")
		for _, entry := range entries {
			s.line("  %s", entry.Text)
		}
		s.line("Log: %s", result.Job.Log)
	})
}
