package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/internal/base/text"
)

func newStatusCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the whole fleet on one screen",
		Long: `Show each machine's last push and archive, the last nightly, and what waits, is
held or lost a conflict here. It does not use the network, so what it says of
other machines is as of the last push or pull. A push counts once it carried
records or a report.`,
		Example: "  hubsync status\n  hubsync pull && hubsync status --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.openHub(cmd.Context(), needGit)
			if err != nil {
				return err
			}
			fleet := doctor.GatherStatus(cmd.Context(), h)
			app.nameHub(h)
			return app.print(fleet, func(s screen) { showStatus(s, fleet, h.Now()) })
		},
	}
}

func showStatus(s screen, fleet doctor.Status, now time.Time) {
	synced := "last synced with " + fleet.Branch + " " + text.Ago(now, fleet.LastSync)
	if fleet.LastSync.IsZero() {
		synced = "no push or pull here yet"
	}
	s.line("%s, primary %s, %s\n", fleet.Machine, cmp.Or(fleet.Primary, "not set"), synced)
	showMachines(s, fleet.Machines, now)
	s.line("")
	showNightly(s, fleet.Nightly, now)
	s.labelled(toneHeading, "waiting  ", "%s", describeWaiting(fleet.Waiting))

	var held, conflicts []string
	for _, file := range fleet.Held {
		held = append(held, file.Path)
	}
	for _, conflict := range fleet.Conflicts {
		conflicts = append(conflicts, conflict.Path)
	}
	showPaths(s, "held     ", held, "hubsync push --dry-run")
	showPaths(s, "conflicts", conflicts, "hubsync conflicts")

	for _, change := range fleet.Unagreed {
		s.notice(toneWarning, "waits    ", change)
	}

	const limit = 4
	for _, problem := range fleet.Problems[:min(len(fleet.Problems), limit)] {
		s.notice(toneBad, "problem  ", problem)
	}
	if len(fleet.Problems) > limit {
		s.line("and %d more, which --json lists", len(fleet.Problems)-limit)
	}
}

func showMachines(s screen, machines []doctor.Machine, now time.Time) {
	width := len("waiting  ")
	for _, m := range machines {
		width = max(width, len(m.Name)+1)
	}
	s.labelled(toneHeading, fmt.Sprintf("%-*s %-15s %s", width, "machine", "last push", "last archive"), "")
	for _, m := range machines {
		s.line("%-*s %-15s %s", width, m.Name, text.Ago(now, m.LastPush), describeArchive(m, now))
	}
}

func describeArchive(m doctor.Machine, now time.Time) string {
	if m.Guest {
		return "none (guest)"
	}
	if m.Archive != "" && m.Archive != string(archive.OK) {
		return text.Ago(now, m.LastArchive) + " (" + m.Archive + ")"
	}
	return text.Ago(now, m.LastArchive)
}

func showNightly(s screen, night *doctor.Nightly, now time.Time) {
	const label = "nightly  "
	if night == nil {
		s.labelled(toneWarning, label, "never")
		return
	}
	summary := fmt.Sprintf("%s filed, %s (hubsync report)\n%s %s", text.Count(night.Created, "item"),
		text.Count(night.Warnings, "warning"), strings.Repeat(" ", len(label)), night.Report)
	if len(night.FailedPhases) > 0 {
		s.labelled(toneBad, label, "%s, FAILED in phase %s, %s", text.Ago(now, night.Time),
			strings.Trim(fmt.Sprint(night.FailedPhases), "[]"), summary)
		return
	}
	s.labelled(toneHeading, label, "%s, %s", text.Ago(now, night.Time), summary)
}

func describeWaiting(waiting doctor.Waiting) string {
	var parts []string
	if files := text.Count(len(waiting.Files), "file"); waiting.Records > 0 {
		parts = append(parts, text.Count(waiting.Records, "record")+" in "+files)
	} else if len(waiting.Files) > 0 {
		parts = append(parts, files)
	}
	if len(waiting.Items) > 0 {
		parts = append(parts, text.List(waiting.Items, 3))
	}
	if len(waiting.Commits) > 0 {
		parts = append(parts, text.Count(len(waiting.Commits), "commit")+" of yours")
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ") + " (hubsync push)"
}

func showPaths(s screen, label string, paths []string, command string) {
	if len(paths) == 0 {
		s.labelled(toneHeading, label, "none")
		return
	}
	s.labelled(toneWarning, label, "%s (%s)", text.List(paths, 3), command)
}
