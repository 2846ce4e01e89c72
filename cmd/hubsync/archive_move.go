package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/archive"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

func newArchiveMoveCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "move DIR",
		Short: "Move the archive to another folder or disk",
		Long: `Move the archive into DIR, which must be new or empty, and set archive.dir in this
machine's local config. The old one is removed last, so an interrupted move loses
nothing: run it again. If the archive is in DIR already, only the config changes.`,
		Example: "  hubsync archive move ~/hubsync-archive",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context(), needNewestConfig)
			if err != nil {
				return err
			}
			dir, err := app.absolute(args[0], h.Home)
			if err != nil {
				return err
			}
			result, err := archive.Move(cmd.Context(), h, dir)
			if err != nil {
				return err
			}
			return app.print(result, func(s screen) {
				size := text.Count(result.Files, "file") + " (" + text.Bytes(result.Bytes) + ")"
				if result.From == result.Dir {
					s.line("the archive is at %s, with %s", result.Dir, size)
				} else {
					s.line("moved %s from %s to %s", size, result.From, result.Dir)
				}
				s.line("archive.dir is set in %s", hub.LocalConfigFile)
			})
		},
	}
}

// absolute resolves a folder as it was typed. Not every shell expands ~.
func (a *app) absolute(dir, home string) (string, error) {
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(dir)+"/", "~/"); inHome && home != "" {
		return filepath.Join(home, rest), nil
	}
	return filepath.Abs(a.typedPath(dir))
}
