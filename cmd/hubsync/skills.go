package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"hubsync/hooks/skills"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

func newSkillsCommand(app *app) *cobra.Command {
	subcommand := func(use, short string, run func(*hub.Hub, skills.Baking) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  hubsync skills " + use, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				h, err := app.openHub(cmd.Context())
				if err != nil {
					return err
				}
				baking, err := skills.Bake(h)
				if err != nil {
					return err
				}
				app.warn(baking.Unbaked...)
				return run(h, baking)
			},
		}
	}
	return parent(&cobra.Command{
		Use:     "skills",
		Short:   "Bake skills into command templates, for clients without hooks",
		Example: "  hubsync skills sync\n  hubsync skills check",
	},
		subcommand("sync", "Write every command from its template and skills, or none", app.syncSkills),
		subcommand("check", "Fail if a baked command is stale or a mapped skill is unusable", app.checkSkills),
	)
}

type skillsResult struct {
	Templates int           `json:"templates"`
	Written   []string      `json:"written"`
	Removed   []string      `json:"removed"`
	Stale     []string      `json:"stale"`
	Problems  []hint.Notice `json:"problems"`
}

func newSkillsResult(baking skills.Baking) skillsResult {
	return skillsResult{baking.Templates, []string{}, []string{}, []string{}, append([]hint.Notice{}, baking.Problems...)}
}

func (a *app) syncSkills(h *hub.Hub, baking skills.Baking) error {
	result := newSkillsResult(baking)
	if len(result.Problems) > 0 {
		return a.showSkills(h, result, "no command was changed")
	}
	replaced, err := baking.Apply(h)
	if err != nil {
		return err
	}
	a.warn(replaced...)
	for _, file := range baking.Changes {
		if file.Remove {
			result.Removed = append(result.Removed, file.Path)
		} else {
			result.Written = append(result.Written, file.Path)
		}
	}
	return a.showSkills(h, result, "")
}

func (a *app) checkSkills(h *hub.Hub, baking skills.Baking) error {
	result := newSkillsResult(baking)
	result.Problems = append(result.Problems, skills.CheckMappings(h)...)
	for _, file := range baking.Changes {
		result.Stale = append(result.Stale, file.Path)
		result.Problems = append(result.Problems,
			hint.Notice{Message: file.Path + " is stale", Next: "run `hubsync skills sync`"})
	}
	return a.showSkills(h, result, "some subagents would not get their current skills")
}

// showSkills prints the result, and fails with the consequence if there are problems.
func (a *app) showSkills(h *hub.Hub, result skillsResult, consequence string) error {
	a.warn(result.Problems...)
	err := a.print(result, func(s screen) {
		for _, file := range result.Written {
			s.line("wrote %s", file)
		}
		for _, file := range result.Removed {
			s.line("removed %s, whose template is gone", file)
		}
		if result.Templates == 0 {
			s.line("There are no command templates in %s (skills.templates), so nothing is baked.", h.Config.Skills.Templates)
		} else if len(result.Problems) == 0 {
			s.line("%s up to date in %s", text.Count(result.Templates, "command"), h.Config.Skills.Output)
		}
	})
	if err == nil && len(result.Problems) > 0 {
		return fmt.Errorf("%s: %s", text.Count(len(result.Problems), "problem"), consequence)
	}
	return err
}
