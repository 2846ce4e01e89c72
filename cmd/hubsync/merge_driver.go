package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

func newMergeDriverCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "merge-driver BASE OURS THEIRS PATH",
		Short: "Merge a state file for git, which calls this itself",
		Long: `Merge three versions of the state file at PATH into the file OURS.
` + "`hubsync init` registers this with git, so that `git pull` merges state as `hubsync push` does.",
		Example: "  hubsync merge-driver base.jsonl ours.jsonl theirs.jsonl .claude/state/corrections/session_20310304.jsonl",
		Args:    cobra.ExactArgs(4),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.hubForMerging()
			if err != nil {
				return err
			}
			var sides [3][]byte
			for i := range sides {
				sides[i], err = files.ReadPath(app.typedPath(args[i]), gitsync.MaxMergeBytes)
				if err != nil {
					return hint.With(fmt.Errorf("merge %s: %w", args[3], err), "resolve it by hand if git cannot")
				}
			}
			merged, err := gitsync.MergeFiles(cmd.Context(), h, filepath.ToSlash(args[3]), sides[0], sides[1], sides[2])
			if err != nil {
				return err
			}
			if err := files.Write(app.typedPath(args[1]), merged, 0o644); err != nil {
				return err
			}
			return app.print(struct {
				Merged string `json:"merged"`
			}{args[3]}, func(screen) {})
		},
	}
}

// hubForMerging is openHub, except that three files also merge outside any hub, by the built-in rules.
func (a *app) hubForMerging() (*hub.Hub, error) {
	env, err := hub.SystemEnv()
	if err != nil {
		return nil, err
	}
	if h, err := hub.Locate(a.dir, env); err == nil {
		return h, h.LoadConfig()
	}
	return &hub.Hub{Env: env, Root: a.dir}, nil
}
