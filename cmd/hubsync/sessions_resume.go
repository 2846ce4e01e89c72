package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
)

func newSessionsResumeCommand(app *app) *cobra.Command {
	var printOnly bool
	var request history.ResumeRequest
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Go on with a session from any machine, in this machine's checkout of its project",
		Long: `Fetch a session from wherever it is, put it where its agent looks, and start that agent.
A session of another machine goes on as a fork, under a new id. The archive is only read.`,
		Example: "  hubsync sessions resume 3f2a9c1b\n  hubsync sessions resume 3f2a9c1b --print --dir ~/code/webapp",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "put the files in place and print the command, but start nothing")
	cmd.Flags().StringVar(&request.Dir, "dir", "", "go on in `DIR`, rather than in the checkout that hubsync finds")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if app.json && !printOnly {
			return usageError{errors.New("--json needs --print, since the agent takes over the terminal")}
		}
		// A place that search printed ends in a subagent or a line.
		request.ID = args[0][:strings.IndexAny(args[0]+":", "/:")]
		if request.Dir != "" {
			request.Dir = app.typedPath(request.Dir)
		}
		request.Cwd, err = filepath.Abs(app.dir)
		if err != nil {
			return err
		}
		past, err := app.openHistory(nil)
		if err != nil {
			return err
		}
		request.Env, request.Hub, request.History = past.env, past.hub, past.Service
		plan, err := history.PrepareResume(cmd.Context(), request)
		app.warn(plan.Warnings...)
		if err != nil {
			return err
		}
		if printOnly {
			return app.print(plan, func(s screen) { s.line("%s", commandLine(plan)) })
		}
		return app.startAgent(plan)
	}
	return cmd
}

func commandLine(plan history.ResumePlan) string {
	return "cd " + shellquote.Join(plan.Dir) + " && " + shellquote.Join(plan.Argv...)
}

// startAgent hands the terminal over, and ends as the agent does. Ctrl-C is the agent's to answer.
func (a *app) startAgent(plan history.ResumePlan) error {
	agent := exec.Command(plan.Argv[0], plan.Argv[1:]...) //nolint:noctx // a context would kill it at the first Ctrl-C
	agent.Dir, agent.Stdin, agent.Stdout, agent.Stderr = plan.Dir, os.Stdin, os.Stdout, os.Stderr
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	err := agent.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus(max(exit.ExitCode(), exitFailed))
	}
	if err != nil {
		return hint.With(fmt.Errorf("start %s: %w", plan.Argv[0], err), "install it, and then run: %s", commandLine(plan))
	}
	return nil
}
