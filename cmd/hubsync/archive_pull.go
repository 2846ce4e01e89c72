package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/hint"
)

func newArchivePullCommand(app *app) *cobra.Command {
	var options archive.PullOptions
	cmd := &cobra.Command{
		Use:   "pull [MACHINE]...",
		Short: "Copy what is new from every machine, or the named ones",
		Long: `Copy what is new in each machine's session folders into the archive, over SSH.
Nothing is ever deleted, and an interrupted copy resumes. Exits 3 if a host failed.`,
		Example: "  hubsync archive pull\n  hubsync archive pull beta --dry-run",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, machines []string) error {
			h, err := app.openHub(cmd.Context(), needFleet)
			if err != nil {
				return err
			}
			if err := h.RequireConfig(); err != nil {
				return err
			}
			if !h.IsPrimary() {
				app.warn(hint.Notice{
					Message: fmt.Sprintf("the fleet's archive is on %s, and this one is a separate copy on %s",
						h.Config.Primary, h.Machine.Name),
					Next: "run this on " + h.Config.Primary + " for the nightly to see what it copies, " +
						"or `hubsync archive push` here",
				})
			}
			bar := progressBar{w: app.stderr}
			if isTerminal(app.stderr) {
				options.Progress = bar.update
			}
			options.Machines = machines
			result, err := archive.Pull(cmd.Context(), h, options)
			bar.remove()
			if err != nil {
				return archiveError(err)
			}
			app.warn(result.Warnings...)
			return app.showHosts(result, result.Hosts...)
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be copied, and change nothing")
	return cmd
}

// showHosts prints a line for each machine, or else the document.
func (a *app) showHosts(document any, hosts ...archive.HostResult) error {
	err := a.print(document, func(s screen) {
		for _, host := range hosts {
			showHost(s, host)
		}
	})
	for _, host := range hosts {
		showFileProblems(newScreen(a.stderr), host.Machine+": skipped", host.SkippedFiles)
		showFileProblems(newScreen(a.stderr), host.Machine+": could not copy", host.FailedFiles)
		a.warn(host.Warnings...)
	}
	failed := func(host archive.HostResult) bool { return host.Status == archive.Failed }
	if err == nil && slices.ContainsFunc(hosts, failed) {
		return errPartial
	}
	return err
}

func showHost(s screen, host archive.HostResult) {
	tones := map[archive.Outcome]tone{archive.OK: toneGood, archive.Skipped: toneWarning, archive.Failed: toneBad}
	s.notice(tones[host.Status], fmt.Sprintf("%s: %s:", host.Machine, host.Status),
		hint.Notice{Message: host.Summary(), Next: host.Next})
}
