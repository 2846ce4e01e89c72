package main

import (
	"errors"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// shownFiles is how many files of one kind are named in text. JSON has them all.
const shownFiles = 20

func newArchiveCommand(app *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:   "archive",
		Short: "Keep every machine's raw sessions and transcripts",
		Example: `  hubsync archive pull
  hubsync archive push
  hubsync archive verify --repair
  hubsync archive compress --older-than 90d`,
	},
		newArchivePullCommand(app), newArchivePushCommand(app),
		newArchiveVerifyCommand(app), newArchiveCompressCommand(app), newArchiveMoveCommand(app))
}

// protectArchive runs before every command, so that an archive which an earlier release made is safe from
// `git clean` without waiting for its next copy.
func (a *app) protectArchive(cmd *cobra.Command) {
	if dryRun, _ := cmd.Flags().GetBool("dry-run"); dryRun {
		return
	}
	// A command that needs the hub reports what is wrong with it.
	env, _ := hub.SystemEnv()
	h, err := hub.Find(a.dir, env)
	if err == nil && files.IsDir(h.SharedPrivate()) && h.LoadConfig() == nil && h.IsPrimary() {
		a.warn(hint.NoticesOf(archive.Protect(cmd.Context(), h))...)
	}
}

// archiveError makes a mistyped machine name a matter of usage.
func archiveError(err error) error {
	if errors.Is(err, archive.ErrUnknownMachine) {
		return usageError{err}
	}
	return err
}

func showFileProblems(s screen, label string, problems []archive.FileProblem) {
	for i, problem := range problems {
		if i == shownFiles {
			s.labelled(toneWarning, "warning:", "%s %d more; --json lists them all", label, len(problems)-i)
			break
		}
		s.labelled(toneWarning, "warning:", "%s %q: %s", label, problem.Path, problem.Reason)
	}
}
