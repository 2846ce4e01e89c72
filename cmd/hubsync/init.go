package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/hooks"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

func newInitCommand(app *app) *cobra.Command {
	var options setup.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up this hub, or join its fleet",
		Long: `Write the config, let the shared state into git, and register the hook and the
merge driver. The first machine becomes the primary, unless the hub has a
machine registry that says otherwise. On any later machine, init adds it to the fleet.

It is safe to repeat, keeps all else in the files it edits, and commits nothing.`,
		Example: `  hubsync init
  hubsync init --user              also record sessions in subfolders and listed projects
  hubsync init --dry-run           see what it would change
  hubsync init --replace           also disable the shell scripts that hubsync replaces`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runInit(cmd.Context(), app, options) },
	}
	presets := hooks.PresetNames()
	flags := cmd.Flags()
	flags.StringVar(&options.Primary, "primary", "", "make `NAME` the machine that runs the nightly")
	flags.StringVar(&options.Preset, "preset", "",
		"add the lessons or skills of a `FRAMEWORK`: "+strings.Join(presets, " or "))
	flags.StringSliceVar(&options.Widen, "widen", nil, "let `MACHINE` contribute every folder (repeatable)")
	flags.BoolVar(&options.Replace, "replace", false, "disable the old hooks and cron line, with a backup")
	flags.BoolVar(&options.User, "user", false, "use this hub for sessions and commands in every folder")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	cobra.CheckErr(
		cmd.RegisterFlagCompletionFunc("preset", cobra.FixedCompletions(presets, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func runInit(ctx context.Context, app *app, options setup.Options) error {
	if presets := hooks.PresetNames(); options.Preset != "" && !slices.Contains(presets, options.Preset) {
		return usageError{fmt.Errorf("there is no preset %q: choose %s", options.Preset, strings.Join(presets, " or "))}
	}
	// Unlike other commands, init means this very repository, also for a user who has joined a hub.
	h, err := app.open(hub.Open)
	if err == nil {
		err = h.RequireRepository()
	}
	if err != nil {
		return err
	}
	plan, err := setup.NewPlan(ctx, h, options)
	if err == nil && !options.DryRun {
		err = cmp.Or(plan.Apply(ctx), h.MakeKnown())
	}
	if err != nil {
		return err
	}
	defer app.warn(plan.Notices...)
	return app.print(struct {
		*setup.Plan
		DryRun bool `json:"dry_run"`
	}{plan, options.DryRun}, func(s screen) { showPlan(s, plan, options.DryRun) })
}

func showPlan(s screen, plan *setup.Plan, dryRun bool) {
	showRole(s, plan.Machine, plan.Primary, plan.IsPrimary, plan.Guest)
	showChanges(s, plan.Changes, dryRun)
	for _, old := range plan.Replaces {
		s.labelled(toneWarning, "replaces", "%s: %s", old.Where, text.Line(old.Command))
	}
	switch {
	case len(plan.Changes) == 0:
		s.line("It is already set up.")
	case !dryRun:
		s.line("\nNext:")
		if files := shellquote.Join(plan.SharedFiles()...); files != "" {
			s.line("  git add %s\n  git commit -m 'Set up hubsync on %s'\n  hubsync push", files, plan.Machine)
		}
		s.line("  hubsync schedule install\n  hubsync doctor")
		if !plan.IsPrimary && !plan.Guest {
			s.line("Then on %s, to see what it needs to archive this machine:\n  hubsync pull\n  hubsync doctor", plan.Primary)
		}
	}
}

func showRole(s screen, machine, primary string, isPrimary, isGuest bool) {
	role := "a contributor, and " + primary + " is the primary"
	if isPrimary {
		role = "the primary"
	} else if isGuest {
		role = "a guest, and " + primary + " is the primary"
	}
	s.line("This machine, %s, is %s.", machine, role)
}

func showChanges(s screen, changes []setup.Change, dryRun bool) {
	verb := "changed"
	if dryRun {
		verb = "would change"
	}
	for _, c := range changes {
		s.labelled(toneGood, verb, "%s: %s", c.Path, c.What)
	}
}
