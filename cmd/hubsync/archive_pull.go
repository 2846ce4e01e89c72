package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/hint"
)

func newArchivePullCommand(app *app) *cobra.Command {
	var options archive.PullOptions
	cmd := &cobra.Command{
		Use:   "pull [MACHINE]...",
		Short: "Copy what is new from every machine, or the named ones",
		Long: `Copy what is new in each machine's session folders into the archive, over SFTP.
Nothing is ever deleted, and an interrupted copy resumes. Exits 3 if a host failed.`,
		Example: "  hubsync archive pull\n  hubsync archive pull beta --dry-run",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, machines []string) error {
			h, err := app.openHub()
			if err != nil {
				return err
			}
			if err := h.RequireConfig(); err != nil {
				return err
			}
			if !h.IsPrimary() {
				app.warn(hint.Notice{
					Message: fmt.Sprintf("the fleet's archive is on %s, and this one is a separate copy on %s", h.Config.Primary,
						h.Machine.Name),
					Next: "run this on " + h.Config.Primary + " for the nightly to see what it copies",
				})
			}
			bar := progressBar{w: app.stderr}
			if isTerminal(app.stderr) {
				options.Progress = bar.update
			}
			options.Machines = machines
			result, err := archive.Pull(cmd.Context(), h, options)
			if bar.remove(); err != nil {
				return archiveError(err)
			}
			return app.showPull(result)
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be copied, and change nothing")
	return cmd
}

func (a *app) showPull(result archive.Result) error {
	err := a.print(result, func(s screen) {
		for _, host := range result.Hosts {
			showHost(s, host)
		}
	})
	for _, host := range result.Hosts {
		showFileProblems(newScreen(a.stderr), host.Machine+": skipped", host.SkippedFiles)
		showFileProblems(newScreen(a.stderr), host.Machine+": could not copy", host.FailedFiles)
		a.warn(host.Warnings...)
	}
	a.warn(result.Warnings...)
	if err == nil &&
		slices.ContainsFunc(result.Hosts, func(host archive.HostResult) bool { return host.Status == archive.Failed }) {
		return errPartial
	}
	return err
}

func showHost(s screen, host archive.HostResult) {
	tones := map[archive.Outcome]tone{archive.OK: toneGood, archive.Skipped: toneWarning, archive.Failed: toneBad}
	s.notice(tones[host.Status], fmt.Sprintf("%s: %s:", host.Machine, host.Status),
		hint.Notice{Message: host.Summary(), Next: host.Next})
}
