package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hubsync/internal/text"
)

// Groups of commands in the help.
const (
	groupHistory = "history"
	groupDaily   = "daily"
	groupPrimary = "primary"
	groupSession = "session"
	groupSetup   = "setup"
)

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "hubsync",
		Short: "Share what Claude Code sessions learn between the machines around one git repository",
		Long: `hubsync shares what Claude Code sessions learn between the machines around one
git repository, the hub, and turns it into a nightly report and work items.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 partly done and something needs a person.`,
		Example: `  hubsync join              in your code's repository: set up this machine
  hubsync push              publish this machine's records
  hubsync status            see the whole fleet`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { app.start(cmd.CommandPath()) },
	}
	root.PersistentFlags().StringVarP(&app.dir, "directory", "C", ".", "run as if started in `DIR`")
	root.PersistentFlags().BoolVar(&app.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringVar(&app.logFile, "log", "", "write all output to `FILE`, which is rotated at 1 MB")
	root.AddGroup(
		&cobra.Group{ID: groupHistory, Title: "Past sessions:"},
		&cobra.Group{ID: groupDaily, Title: "On every machine:"},
		&cobra.Group{ID: groupPrimary, Title: "On the primary:"},
		&cobra.Group{ID: groupSession, Title: "In sessions:"},
		&cobra.Group{ID: groupSetup, Title: "Setup:"},
	)
	root.AddCommand(
		newSessionsCommand(app),
		newCostCommand(app),
		newMCPCommand(app),
		newServeCommand(app),
		newPushCommand(app),
		newPullCommand(app),
		newStatusCommand(app),
		newReportCommand(app),
		newInsightsCommand(app),
		newWrkCommand(app),
		newConflictsCommand(app),
		newDoctorCommand(app),
		newNightlyCommand(app),
		newLearnCommand(app),
		newArchiveCommand(app),
		newHookCommand(app),
		newLessonCommand(app),
		newSkillsCommand(app),
		newJoinCommand(app), newProjectCommand(app), newMachineCommand(app),
		newInitCommand(app),
		newScheduleCommand(app),
		newUninstallCommand(app),
		newVersionCommand(app),
		newMergeDriverCommand(app),
		newChannelCommand(app),
	)
	return root
}

// parent completes a command that only holds subcommands. Left alone, cobra
// answers a missing or mistyped one with help and exit code 0.
func parent(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError{fmt.Errorf("%s needs a subcommand", cmd.Name())}
		}
		return usageError{fmt.Errorf("%s has no subcommand %q", cmd.Name(), args[0])}
	}
	return cmd
}

// explainMisuse makes cobra's own commands exit 2 as the others do,
// and has a wrong number of arguments show the right ones.
func explainMisuse(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		switch counted := cmd.Args; {
		case cmd.Name() == "completion":
			parent(cmd).Args = nil
		case cmd.Name() == "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case counted != nil && !cmd.HasSubCommands():
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if counted(cmd, args) != nil {
					return fmt.Errorf("got %s, but the usage is: %s", text.Count(len(args), "argument"), cmd.UseLine())
				}
				return nil
			}
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
}

// asksForJSON finds the flag on a command line that could not be parsed.
func asksForJSON(args []string) bool { return slices.Contains(args, "--json") }
