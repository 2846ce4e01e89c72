package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/doctor"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/hub"
)

func newJoinCommand(app *app) *cobra.Command {
	var options setup.JoinOptions
	cmd := &cobra.Command{
		Use:   "join [URL]",
		Short: "Set up this machine with one command",
		Long: `In a code repository, use the unrelated branch "hubsync" of its origin as the hub,
and list the repository as a project. With a URL, use a repository of the hub's own.

It keeps a clone in your data folder, adds this machine to the fleet, and registers
the hook, the MCP server and the schedule. The first machine becomes the primary.
Your code's branches and working tree get nothing. It is safe to repeat, and
"hubsync uninstall" undoes it. It ends with doctor's checks, and exits 3 if one fails.`,
		Example: `  hubsync join --ssh me@desk.example     on a machine that others can reach
  hubsync join                           on a laptop
  hubsync join git@example.com:me/hub.git`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.URL = args[0]
				if options.URL == "" || strings.HasPrefix(options.URL, "-") {
					return usageError{errors.New("the URL must be a repository's address")}
				}
			}
			if err := (hub.Machine{Name: "this", SSH: options.SSH}).Validate(); err != nil {
				return usageError{err}
			}
			return runJoin(cmd.Context(), app, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Branch, "branch", "", "keep the hub on the branch `NAME`")
	flags.StringVar(&options.SSH, "ssh", "", "the `ADDRESS` at which others reach this machine: user@host[:port]")
	flags.BoolVar(&options.NoSchedule, "no-schedule", false, "do not add hubsync to the scheduler")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	return cmd
}

func runJoin(ctx context.Context, app *app, options setup.JoinOptions) error {
	env, err := systemEnv()
	if err != nil {
		return err
	}
	options.Announce = func(readers string) {
		if !app.json {
			newScreen(app.stdout).line("%s\n", readers)
		}
	}
	joined, err := setup.Join(ctx, env, app.dir, options)
	if err != nil {
		return err
	}
	var verdict *doctor.Verdict
	warnings := joined.Notices
	if !options.DryRun {
		verdict = new(doctor.Examine(ctx, joined.Hub, doctor.Options{}))
		warnings = slices.DeleteFunc(slices.Clone(warnings), verdict.Advises)
	}
	app.warn(warnings...)
	err = app.print(struct {
		*setup.Joined
		DryRun bool            `json:"dry_run"`
		Doctor *doctor.Verdict `json:"doctor,omitempty"`
	}{joined, options.DryRun, verdict}, func(s screen) { showJoined(s, joined, verdict) })
	if verdict != nil && !verdict.OK {
		return cmp.Or(err, ctx.Err(), error(errPartial))
	}
	return err
}

// showJoined has no verdict for a dry run.
func showJoined(s screen, joined *setup.Joined, verdict *doctor.Verdict) {
	showRole(s, joined.Machine, joined.Primary, joined.IsPrimary)
	showChanges(s, joined.Changes, verdict == nil)
	if len(joined.Changes) == 0 {
		s.line("It is already set up.")
	}
	if verdict == nil {
		return
	}
	if len(joined.Hub.Config.Projects) == 0 {
		s.line("To learn from the sessions in a repository, run `hubsync project add` there.")
	}
	s.line("")
	showFindings(s, *verdict)
	if verdict.OK {
		s.labelled(toneGood, "doctor:", "all %d checks pass", len(verdict.Checks))
	} else {
		s.labelled(toneBad, "doctor:", "this machine has joined; mend the above, then run `hubsync doctor`")
	}
}
