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
		Long: `Without a URL, set up this machine alone: lessons, an archive and the nightly, with
a hub in your data folder. Nothing is pushed anywhere. In a repository, list it as a
project; if its remote has a hub on the branch "hubsync", join that one.

With a URL, move this machine's hub to an empty repository, add it to the hub that is
there, or follow a repository that was renamed. A machine whose git e-mail is not the
owner's joins as a guest, which shares lessons and no transcripts.

It first says what goes where and who can read it, and on a terminal it asks. Repeat it
to agree to a change of the hub's config that would send more. "hubsync uninstall"
undoes it. It ends with doctor's checks, and exits 3 if one fails.`,
		Example: `  hubsync join                           this machine alone
  hubsync join git@example.com:me/hub.git --ssh me@desk.example
                                         on the machine that others can reach
  hubsync join git@example.com:me/hub.git
                                         on any other
  hubsync join --branch hubsync          keep the hub on a branch beside the code`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.URL = args[0]
				if options.URL == "" || strings.HasPrefix(options.URL, "-") {
					return usageError{errors.New("the URL must be a repository's address")}
				}
			}
			if options.Guest && (options.Mine || options.SSH != "") {
				return usageError{errors.New("--guest goes with neither --mine nor --ssh")}
			}
			if err := (hub.Machine{Name: "this", SSH: options.SSH}).Validate(); err != nil {
				return usageError{err}
			}
			return runJoin(cmd.Context(), app, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Branch, "branch", "", "keep the hub on the branch `NAME`, which may be beside code")
	flags.BoolVar(&options.Mine, "mine", false, "this machine is the hub's owner's, whatever its git e-mail")
	flags.BoolVar(&options.Guest, "guest", false, "share lessons only, and neither send nor see transcripts")
	flags.BoolVar(&options.Public, "public", false, "accept a hub that anyone can read without logging in")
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
	if isTerminal(app.stdin) && isTerminal(app.stderr) {
		options.Ask = func(question string) bool { return app.ask(ctx, question) }
	}
	options.Announce = func(readers string) {
		if !app.json {
			newScreen(app.stdout).line("%s\n", readers)
		} else if options.Ask != nil {
			app.progress("%s\n", readers)
		}
	}
	joined, err := setup.Join(ctx, env, app.dir, options)
	if err != nil {
		return err
	}
	var verdict *doctor.Verdict
	warnings := joined.Notices
	if !options.DryRun {
		app.learnFromHistory(ctx, joined.Hub)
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
	showRole(s, joined.Machine, joined.Primary, joined.IsPrimary, joined.Guest)
	showChanges(s, joined.Changes, verdict == nil)
	if len(joined.Changes)+len(joined.Agreed) == 0 {
		s.line("It is already set up.")
	}
	if verdict == nil {
		return
	}
	if !joined.IsListed {
		s.line("Sessions in this folder stay private. To list a repository, run `hubsync project add` there.")
	}
	if joined.Alone {
		s.line("To add machines, make an empty private repository and run `hubsync join URL --ssh ADDRESS` here.")
	}
	showKey(s, joined)
	s.line("")
	showFindings(s, *verdict)
	if verdict.OK {
		s.labelled(toneGood, "doctor:", "all %d checks pass", len(verdict.InUse()))
	} else {
		s.labelled(toneBad, "doctor:", "this machine has joined; mend the above, then run `hubsync doctor`")
	}
}

// showKey shows what the primary needs to let this machine send its sessions, and do nothing else there.
func showKey(s screen, joined *setup.Joined) {
	switch {
	case joined.AuthorizedKey != "":
		s.line("\nFor its sessions to be archived, add this line to ~/.ssh/authorized_keys on %s:\n%s",
			joined.Primary, joined.AuthorizedKey)
	case !joined.IsPrimary && !joined.Guest:
		s.line("\nThis machine has no SSH key. Make one without a passphrase, with `ssh-keygen -t ed25519`.\n"+
			"Then `hubsync join` prints the line for ~/.ssh/authorized_keys on %s.", joined.Primary)
	}
}
