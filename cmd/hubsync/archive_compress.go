package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
)

func newArchiveCompressCommand(app *app) *cobra.Command {
	var options archive.CompressOptions
	var olderThan string
	cmd := &cobra.Command{
		Use:     "compress [MACHINE]...",
		Short:   "Gzip archived files that have not changed for a long time",
		Example: "  hubsync archive compress --older-than 180d\n  hubsync archive compress beta --dry-run",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, machines []string) error {
			age, ok := index.ParseAge(olderThan)
			if !ok {
				err := fmt.Errorf("--older-than is %q, which is not an age", olderThan)
				return usageError{hint.With(err, "write it like 36h, 30d, 12w or 1y")}
			}
			h, err := app.openHub(cmd.Context(), needNewestConfig)
			if err != nil {
				return err
			}
			options.Machines = machines
			options.OlderThan = age
			result, err := archive.Compress(cmd.Context(), h, options)
			if err != nil {
				return archiveError(err)
			}
			return app.showCompress(result, olderThan)
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "90d",
		"compress files last changed more than `AGE` ago, such as 36h, 30d, 12w or 1y")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be compressed, and change nothing")
	return cmd
}

func (a *app) showCompress(result archive.CompressResult, age string) error {
	err := a.print(result, func(s screen) {
		files := text.Count(result.Files, "file") + " older than " + age
		if result.DryRun {
			s.line("would compress %s (%s)", files, text.Bytes(result.BytesBefore))
		} else {
			s.line("compressed %s, from %s to %s", files, text.Bytes(result.BytesBefore), text.Bytes(result.BytesAfter))
		}
	})
	if err != nil || len(result.FailedFiles) == 0 {
		return err
	}
	showFileProblems(newScreen(a.stderr), "did not compress", result.FailedFiles)
	a.progress("  next: run `hubsync archive verify --repair`, then compress again")
	return errPartial
}
