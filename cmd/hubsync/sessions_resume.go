package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/history"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

func newSessionsResumeCommand(app *app) *cobra.Command {
	var printOnly, last bool
	var request history.ResumeRequest
	cmd := &cobra.Command{
		Use:   "resume [ID | --last]",
		Short: "Go on with a session from any machine, with its unfinished work",
		Long: `Fetch a session from wherever it is, put it where its agent looks, and start that agent.
Its unpushed commits and uncommitted files come into a new worktree, so your checkout
stays as it is. A session of another machine goes on as a fork, under a new id.
With neither an ID nor --last, a terminal gets a list to pick from.`,
		Example: `  hubsync sessions resume --last
  hubsync sessions resume 3f2a9c1b --print --no-work --dir ~/code/webapp`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&last, "last", false, "take this project's newest session, on any machine")
	cmd.Flags().BoolVar(&request.NoWork, "no-work", false, "bring only the conversation, and go on in the checkout")
	cmd.Flags().BoolVar(&printOnly, "print", false, "put the files in place and print the command, but start nothing")
	cmd.Flags().StringVar(&request.Dir, "dir", "", "take `DIR` for the checkout, rather than the one that hubsync finds")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case app.json && !printOnly:
			return usageError{errors.New("--json needs --print, since the agent takes over the terminal")}
		case last && len(args) > 0:
			return usageError{errors.New("give an ID or --last, and not both")}
		case !last && len(args) == 0 && (!isTerminal(app.stdin) || !isTerminal(app.stderr)):
			return usageError{errors.New("give an ID or --last, since there is no terminal to pick a session on")}
		}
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
		switch {
		case last:
			var notices []hint.Notice
			request.ID, notices, err = history.Last(cmd.Context(), request)
			app.warn(notices...)
		case len(args) == 0:
			request.ID, err = app.pickSession(cmd.Context(), past)
		default:
			// A place that search printed ends in a subagent or a line.
			request.ID = args[0][:strings.IndexAny(args[0]+":", "/:")]
		}
		if err != nil {
			return err
		}
		return app.resume(cmd.Context(), request, printOnly)
	}
	return cmd
}

// maxToPick keeps the picker quick to appear. Older sessions are found with `sessions search`.
const maxToPick = 1000

func (a *app) pickSession(ctx context.Context, past pastSessions) (id string, err error) {
	results, err := past.List(ctx, history.Request{Limit: maxToPick})
	a.warn(results.Warnings...)
	if err != nil {
		return "", err
	}
	if len(results.Sessions) == 0 {
		return "", hint.With(errors.New("there are no sessions to resume"), "see `hubsync sessions list`")
	}
	var cells [][]string
	for _, s := range results.Sessions {
		age := text.Ago(past.env.Now(), s.End)
		cells = append(cells, []string{age, s.Machine, s.Project, s.Agent, fmt.Sprintf("%.8s", s.ID), s.Title})
	}
	var table strings.Builder
	screen{w: &table}.columns(cells)
	at, err := a.pick(ctx, "Resume:", strings.Split(strings.TrimRight(table.String(), "\n"), "\n"))
	if err != nil {
		return "", err
	} else if at < 0 {
		return "", exitStatus(exitFailed)
	}
	return results.Sessions[at].ID, nil
}

func (a *app) resume(ctx context.Context, request history.ResumeRequest, printOnly bool) error {
	plan, err := history.PrepareResume(ctx, request)
	for _, note := range plan.Notes {
		newScreen(a.stderr).line("%s", note)
	}
	a.warn(plan.Warnings...)
	if err != nil {
		return err
	}
	line := plan.CommandLine(runtime.GOOS, request.Env)
	if printOnly {
		return a.print(plan, func(s screen) { s.line("%s", line) })
	}
	return startAgent(plan, line)
}

// startAgent hands the terminal over, and ends as the agent does. Ctrl-C is the agent's to answer.
func startAgent(plan history.ResumePlan, line string) error {
	agent := exec.Command(plan.Argv[0], plan.Argv[1:]...) //nolint:noctx // a context would kill it at the first Ctrl-C
	agent.Dir, agent.Stdin, agent.Stdout, agent.Stderr = plan.Dir, os.Stdin, os.Stdout, os.Stderr
	agent.Env = append(agent.Environ(), plan.Env...)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	err := agent.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus(max(exit.ExitCode(), exitFailed))
	}
	if err != nil {
		return hint.With(fmt.Errorf("start %s: %w", plan.Argv[0], err), "install it, and then run: %s", line)
	}
	return nil
}
