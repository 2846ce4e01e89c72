package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/publish"
	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/gitsync"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/workqueue"
)

func newPushCommand(app *app) *cobra.Command {
	var options gitsync.PushOptions
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Publish this machine's records and your unpushed commits",
		Long: `Publish this machine's records, redacted and merged with the remote's, and replay
your unpushed commits. Then bring the checkout up to date, if that is safe.
Uncommitted work outside the state folders is never touched or published.

Exit code 3 means that a file or a removal was held, or commits were not replayed.`,
		Example: `  hubsync push
  hubsync push --state-only       leave your commits alone and fetch, as the hourly job does
  hubsync push --dry-run          see what waits, without the network`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			isHourly := schedule.IsJobsLog(app.logFile) && options.StateOnly && !options.DryRun
			var opened *hub.Hub
			err := app.sync(cmd.Context(), "nothing to publish",
				func(h *hub.Hub, syncer *gitsync.Syncer) (publish.Result, error) {
					opened = h
					return publish.Push(cmd.Context(), h, syncer, options)
				})
			if isHourly {
				return app.catchUp(cmd.Context(), err)
			}
			if sessionEnded := options.Cautious && !options.Fetch; sessionEnded && opened != nil {
				publish.Transcripts(cmd.Context(), opened)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.StateOnly, "state-only", false, "publish no commits of yours")
	flags.BoolVar(&options.AllowDeletes, "allow-deletes", false, "also publish the removal of records and state files")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would be published, and change nothing")
	flags.BoolVar(&options.Cautious, "from-hook", false, "update the checkout only if no code comes in")
	flags.BoolVar(&options.Fetch, "and-pull", false, "fetch even if there is nothing to publish")
	flags.Lookup("from-hook").Hidden, flags.Lookup("and-pull").Hidden = true, true
	return cmd
}

// sync runs a push or a pull and shows its result, or idle if it did nothing.
func (a *app) sync(
	ctx context.Context, idle string, run func(*hub.Hub, *gitsync.Syncer) (publish.Result, error),
) error {
	h, err := a.openHub()
	if err != nil {
		return err
	}
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return err
	}
	defer syncer.Close()
	result, err := run(h, syncer)
	if err != nil {
		return err
	}
	result.Items = append([]workqueue.Published{}, result.Items...)
	if err := a.print(result, func(s screen) { showSync(s, result, idle) }); err != nil {
		return err
	}
	a.warn(result.Warnings()...)
	if result.Partial {
		return errPartial
	}
	return nil
}

func showSync(s screen, result publish.Result, idle string) {
	verb := "published"
	if result.DryRun {
		verb = "would publish"
	}
	for _, item := range result.Items {
		s.line("%s", item)
	}
	if len(result.Replayed) > 0 {
		s.labelled(toneGood, verb, "%s of yours to %s", text.Count(len(result.Replayed), "commit"), result.Branch)
		showSome(s, result.Replayed)
	}
	if len(result.Published) > 0 {
		s.labelled(toneGood, verb, "%s to %s", text.Count(len(result.Published), "file"), result.Branch)
		var lines []string
		for _, file := range result.Published {
			lines = append(lines, describePublished(file))
		}
		showSome(s, lines)
	}
	if len(result.Received) > 0 {
		s.labelled(toneGood, "updated", "%s from %s", text.Count(len(result.Received), "file"), result.Branch)
		showSome(s, result.Received)
	}
	if len(result.Items)+len(result.Replayed)+len(result.Published)+len(result.Received) == 0 && !result.Partial {
		s.line("%s", idle)
	}
}

func describePublished(file gitsync.File) string {
	switch {
	case file.Deleted:
		return file.Path + " (deleted)"
	case file.Removed > 0:
		return fmt.Sprintf("%s (%s added, %d removed)", file.Path, text.Count(file.Added, "record"), file.Removed)
	case file.Added > 0:
		return fmt.Sprintf("%s (%s)", file.Path, text.Count(file.Added, "record"))
	}
	return file.Path
}

func showSome(s screen, lines []string) {
	const limit = 20
	for _, line := range lines[:min(len(lines), limit)] {
		s.line("  %s", line)
	}
	if len(lines) > limit {
		s.line("  and %d more, which --json lists", len(lines)-limit)
	}
}
