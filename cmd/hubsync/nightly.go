package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/nightly"
	"hubsync/gitsync"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/machines"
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
		GroupID: groupPrimary,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.locateHub()
			if err != nil {
				return err
			}
			// The local config alone comes first, so that a broken shared one still raises the alarm.
			if err = h.UseConfig(nil); err == nil {
				err = runNightly(cmd.Context(), app, h)
			}
			if err != nil {
				if alertErr := nightly.Alert(cmd.Context(), h, err, app.stderr); alertErr != nil {
					app.warn(hint.NoticeOf(alertErr))
				}
			}
			return err
		},
	}
}

func runNightly(ctx context.Context, app *app, h *hub.Hub) error {
	if err := cmp.Or(h.RequireRepository(), h.LoadConfig()); err != nil {
		return err
	}
	if _, err := nightly.FollowRemoteConfig(ctx, h); err != nil {
		// What was fetched earlier may have been corrected since; the fetch below tells.
		app.warn(hint.NoticeOf(err))
	}
	app.warn(h.Warnings...)
	if err := h.RequireConfig(); err != nil {
		return err
	}
	if elsewhere := machines.Guard(h); elsewhere != nil {
		return app.printSkipped(*elsewhere)
	}
	unlock, err := lockPipeline(ctx, h)
	if errors.Is(err, lockfile.ErrLocked) {
		return app.printSkipped(hint.NoticeOf(err))
	} else if err != nil {
		return err
	}
	defer unlock()

	syncer, err := openFetched(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	if elsewhere := machines.Guard(h); elsewhere != nil {
		return app.printSkipped(*elsewhere)
	}
	return app.printNight(nightly.Run(ctx, h, syncer))
}

// openFetched is the nightly's hard gate. The syncer that it returns follows the config that was fetched.
func openFetched(ctx context.Context, h *hub.Hub) (*gitsync.Syncer, error) {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return nil, err
	}
	changed := false
	if err = syncer.Fetch(ctx); err == nil {
		changed, err = nightly.FollowRemoteConfig(ctx, h)
	}
	if err == nil && !changed {
		return syncer, nil
	}
	if syncer.Close(); err != nil {
		return nil, err
	}
	return gitsync.Open(ctx, h)
}

func (a *app) printNight(night nightly.Result) error {
	for _, host := range night.Hosts {
		showHost(newScreen(a.stderr), host)
	}
	if err := cmp.Or(a.printOutcome(night.Report, night), night.Failure); err != nil || night.Unpublished == nil {
		return err
	}
	return partialError{night.Unpublished}
}
