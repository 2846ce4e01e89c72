package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

func newProjectCommand(app *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:   "project",
		Short: "Choose the repositories whose lessons and work may leave this machine",
		Long: `The records, lessons and unfinished work of a listed project reach your other
machines. Any other project is private: its sessions are archived and searched and
get lessons on their own machine, and nothing of them enters git.
Adding or removing a project publishes that change to the config at once. Another
machine shares a new project only after "project add" or "join" has run there.`,
		Example: "  hubsync project add ~/code/webapp\n  hubsync project list\n  hubsync project remove webapp",
	}, newProjectAddCommand(app), newProjectListCommand(app), newProjectRemoveCommand(app))
}

func newProjectAddCommand(app *app) *cobra.Command {
	var options setup.ProjectOptions
	cmd := &cobra.Command{
		Use:     "add [DIR]",
		Short:   "List a repository or folder, by default the one you are in",
		Example: "  hubsync project add\n  hubsync project add ~/code/webapp --name shop --memory",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := (hub.Project{}).Validate(options.Name); err != nil && cmd.Flags().Changed("name") {
				return usageError{err}
			}
			h, err := app.openHub(cmd.Context(), needGit)
			if err != nil {
				return err
			}
			dir := app.dir
			if len(args) > 0 {
				dir = app.typedPath(args[0])
			}
			readers, err := setup.DiscloseProject(cmd.Context(), h)
			if err != nil {
				return err
			}
			if !app.json {
				newScreen(app.stdout).line("%s\n", readers)
			}
			edit, name, err := setup.AddProject(cmd.Context(), h, dir, options)
			if err != nil {
				return err
			}
			app.learnFromHistory(cmd.Context(), h)
			if !setup.IsUsersHub(h) {
				edit.Notices = append(edit.Notices, hint.Notice{
					Message: "on this machine, the hook runs only in the hub itself",
					Next:    "run `hubsync init --user` in " + h.MainRoot,
				})
			}
			return app.printEdit(edit, struct {
				Project string `json:"project"`
				Readers string `json:"readers"`
				setup.Edit
			}{name, readers, edit}, "The project "+name+" is listed already.")
		},
	}
	cmd.Flags().StringVar(&options.Name, "name", "", "call it `NAME`, and not after its folder")
	cmd.Flags().BoolVar(&options.Memory, "memory", false,
		"share Claude Code's own notes on it between your machines, through the hub")
	return cmd
}

type listedProject struct {
	Name   string   `json:"name"`
	Remote string   `json:"remote,omitempty"`
	Paths  []string `json:"paths"` // on this machine
	Memory bool     `json:"memory"`
	// Waiting is true for a project that this machine has not agreed to share.
	Waiting bool `json:"waiting"`
}

func newProjectListCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show the listed projects",
		Example: "  hubsync project list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := app.openHub(cmd.Context(), needGit, needNewestConfig)
			if err != nil {
				return err
			}
			projects := []listedProject{}
			for _, name := range slices.Sorted(maps.Keys(h.Requested.Projects)) {
				p := h.Requested.Projects[name]
				paths := append(append([]string{}, p.FoldersOn(h.Machine)...), p.Paths...)
				_, agreed := h.Config.Projects[name]
				waiting := !agreed && (p.Remote != "" || len(paths) > 0)
				projects = append(projects, listedProject{name, p.Remote, paths, p.Memory, waiting})
			}
			defer app.warn(h.Waiting...)
			return app.print(struct {
				Projects []listedProject `json:"projects"`
			}{projects}, func(s screen) { showProjects(s, projects) })
		},
	}
}

func showProjects(s screen, projects []listedProject) {
	if len(projects) == 0 {
		s.line("No project is listed. Run `hubsync project add` in a repository.")
		return
	}
	rows := [][]string{{"project", "notes", "remote", "folders here"}}
	for _, p := range projects {
		notes := "-"
		if p.Memory {
			notes = "shared"
		}
		rows = append(rows, []string{p.Name, notes, cmp.Or(p.Remote, "-"), cmp.Or(strings.Join(p.Paths, ", "), "-")})
	}
	s.columns(rows)
}

func newProjectRemoveCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Make a project's sessions private from now on; what was published stays",
		Example: "  hubsync project remove webapp",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := app.openHub(cmd.Context(), needGit)
			if err != nil {
				return err
			}
			edit, err := setup.RemoveProject(cmd.Context(), h, args[0])
			if err != nil {
				return err
			}
			return app.printEdit(edit, edit, "")
		},
	}
}

// printEdit shows a change to the config, or says idle if there was none. Its JSON is document.
func (a *app) printEdit(edit setup.Edit, document any, idle string) error {
	defer a.warn(edit.Notices...)
	return a.print(document, func(s screen) {
		showChanges(s, edit.Changes, false)
		if len(edit.Changes) == 0 {
			s.line("%s", idle)
		} else if edit.Published && !edit.Alone {
			s.line("It is published, and other machines follow at their next sync.")
		}
	})
}
