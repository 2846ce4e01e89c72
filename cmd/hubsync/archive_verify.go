package main

import (
	"slices"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/text"
)

func newArchiveVerifyCommand(app *app) *cobra.Command {
	var options archive.VerifyOptions
	cmd := &cobra.Command{
		Use:   "verify [MACHINE]...",
		Short: "Check every archived file against its stored hash",
		Long: `Read every archived file and compare it with the hash taken when it was copied.
Exits 3 if a file stays damaged or missing, and 1 if the archive has vanished.
Then --accept lets a new one be begun.`,
		Example: "  hubsync archive verify\n  hubsync archive verify beta --repair",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, machines []string) error {
			h, err := app.openHub(cmd.Context(), needNewestConfig)
			if err != nil {
				return err
			}
			options.Machines = machines
			result, err := archive.Verify(cmd.Context(), h, options)
			if err != nil {
				return archiveError(err)
			}
			err = app.print(result, func(s screen) { showVerify(s, result, options) })
			if err == nil && slices.ContainsFunc(result.Problems, needsPerson) {
				return errPartial
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Repair, "repair", false, "fetch damaged and missing files again from their machines")
	cmd.Flags().BoolVar(&options.Accept, "accept", false,
		"take what stays damaged or missing as it is, and stop reporting it")
	return cmd
}

func needsPerson(damage archive.Damage) bool { return !damage.Repaired && !damage.Accepted }

func showVerify(s screen, result archive.VerifyResult, options archive.VerifyOptions) {
	for _, problem := range result.Problems {
		t, label, reason := toneBad, "damaged:", problem.Reason
		if problem.Repaired {
			t, label = toneGood, "repaired:"
		} else if problem.Accepted {
			t, label = toneWarning, "accepted:"
		}
		if problem.RepairError != "" {
			reason += "; not repaired: " + problem.RepairError
		}
		if problem.Path != "" {
			reason = problem.Machine + "/" + problem.Path + ": " + reason
		}
		s.labelled(t, label, "%s", text.Line(reason))
	}
	s.line("checked %s (%s) and found %s", text.Count(result.Files, "file"), text.Bytes(result.Bytes),
		text.Count(len(result.Problems), "problem"))
	if result.Adopted > 0 {
		s.line("hashed %s for the first time", text.Count(result.Adopted, "other file"))
	}
	isNamedFile := func(damage archive.Damage) bool { return needsPerson(damage) && damage.Path != "" }
	switch {
	case !slices.ContainsFunc(result.Problems, needsPerson):
	case !slices.ContainsFunc(result.Problems, isNamedFile):
		// --repair needs the files' hashes, and those are lost too.
		s.line("  next: restore a newer backup; or run `hubsync archive verify --accept`, " +
			"then `hubsync archive pull` for what the machines still have")
	case options.Repair:
		s.line("  next: restore the rest from a backup, or run `hubsync archive verify --accept` to take them as they are")
	default:
		s.line("  next: run `hubsync archive verify --repair` while the machines still have the originals")
	}
}
