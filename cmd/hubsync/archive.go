package main

import (
	"errors"

	"github.com/spf13/cobra"

	"hubsync/archive"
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
