package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

func newConflictsCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conflicts",
		Short: "List, show and restore local versions of state files that lost to the remote's",
		Example: `  hubsync conflicts
  hubsync conflicts show .claude/state/skill-scores.yaml
  hubsync conflicts restore .claude/state/skill-scores.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return app.listConflicts(cmd.Context()) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "show PATH",
		Short:   "Print the newest kept version of a file, or the one with an id",
		Example: "  hubsync conflicts show .claude/state/skill-scores.yaml | diff - .claude/state/skill-scores.yaml",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return app.showConflict(cmd.Context(), args[0]) },
	}, &cobra.Command{
		Use:     "restore PATH",
		Short:   "Put a kept version back, for the next push to publish",
		Example: "  hubsync conflicts restore .claude/state/skill-scores.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context())
			if err != nil {
				return err
			}
			conflict, err := gitsync.RestoreConflict(cmd.Context(), h, app.conflictName(h, args[0]))
			if err != nil {
				return err
			}
			return app.print(conflict,
				func(s screen) { s.labelled(toneGood, "restored", "%s; `hubsync push` publishes it", conflict.Path) })
		},
	})
	return cmd
}

func (a *app) listConflicts(ctx context.Context) error {
	h, err := a.openHub(ctx)
	if err != nil {
		return err
	}
	conflicts, err := gitsync.Conflicts(h)
	if err != nil {
		return err
	}
	result := struct {
		Conflicts []gitsync.Conflict `json:"conflicts"`
	}{conflicts}
	return a.print(result, func(s screen) {
		if len(conflicts) == 0 {
			s.line("no conflicts")
		}
		for _, conflict := range conflicts {
			s.line("%s  %s  %s", conflict.ID, conflict.Time.In(h.Now().Location()).Format("2006-01-02 15:04"), conflict.Path)
		}
	})
}

func (a *app) showConflict(ctx context.Context, name string) error {
	h, err := a.openHub(ctx)
	if err != nil {
		return err
	}
	conflict, content, err := gitsync.ReadConflict(h, a.conflictName(h, name))
	if err != nil {
		return err
	}
	if !a.json && !isTerminal(a.stdout) {
		// A file or a pipe gets the exact bytes.
		_, err := a.stdout.Write(content)
		return err
	}
	result := struct {
		gitsync.Conflict
		Content string `json:"content"`
	}{conflict, string(text.Clean(content))}
	return a.print(result, func(s screen) { s.line("%s", strings.TrimSuffix(result.Content, "\n")) })
}

// conflictName accepts a path as it is listed, or as the shell completes it from another folder.
func (a *app) conflictName(h *hub.Hub, name string) string {
	path := name
	if !filepath.IsAbs(path) {
		start, _ := files.Resolve(a.dir) // the hub was found from there
		path = filepath.Join(start, name)
	}
	path, _ = filepath.Rel(h.Root, path)
	// An error in reading the list comes up again when the name is used.
	conflicts, _ := gitsync.Conflicts(h)
	if slices.ContainsFunc(conflicts, func(c gitsync.Conflict) bool { return c.Path == filepath.ToSlash(path) }) {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(name)
}
