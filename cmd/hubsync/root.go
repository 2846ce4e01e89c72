package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"hubsync/internal/base/text"
)

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "hubsync",
		Short: "Carry on with your coding agents at any of your machines",
		Long: `hubsync puts your coding agents' sessions, your unfinished work, your set-up and the
lessons of past mistakes on every machine that you use. It is private by default.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 partly done and something needs a person.`,
		Example: `  hubsync insights                  what keeps going wrong, with fixes; needs no set-up
  hubsync sessions search 'a word'  find a past session
  hubsync join                      set up lessons, an archive and the nightly on this machine`,
		Version:       thisBuild().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			app.start(cmd.CommandPath())
			app.finishTurns(cmd.Context())
			app.protectArchive(cmd)
		},
	}
	root.PersistentFlags().StringVarP(&app.dir, "directory", "C", ".", "run as if started in `DIR`")
	root.PersistentFlags().BoolVar(&app.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringVar(&app.logFile, "log", "", "write all output to `FILE`, which is rotated at 1 MB")
	// The help lists commands in the order in which people come to need them.
	cobra.EnableCommandSorting = false
	addGroup(root, "Stop repeating mistakes:",
		newInsightsCommand(app), newLessonCommand(app), newReportCommand(app), newWrkCommand(app))
	addGroup(root, "Find past sessions:",
		newSessionsCommand(app), newCostCommand(app), newServeCommand(app), newMCPCommand(app))
	addGroup(root, "Set up your machines:",
		newJoinCommand(app), newProjectCommand(app), newProfileCommand(app), newMachineCommand(app),
		newInitCommand(app), newScheduleCommand(app), newUninstallCommand(app))
	addGroup(root, "Check that all is well:",
		newStatusCommand(app), newDoctorCommand(app), newConflictsCommand(app), newVersionCommand(app))
	addGroup(root, "Do now what otherwise runs by itself:",
		newPushCommand(app), newPullCommand(app), newNightlyCommand(app), newLearnCommand(app), newArchiveCommand(app))
	addGroup(root, "Work with agents and git:", newHookCommand(app), newSkillsCommand(app), newMergeDriverCommand(app))
	root.AddCommand(newChannelCommand(app), newFinishCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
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
