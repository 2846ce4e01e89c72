package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/hooks"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// newHookCommand is for the help. A real call is caught by hookCall, before cobra could refuse it.
func newHookCommand(app *app) *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Answer one event of a coding agent from stdin",
		Long: `Answer one event of a coding agent from stdin: tell lessons, offer a tutorial, give
a subagent its skills, or have a turn recorded. "hubsync join" and "hubsync init"
register this command. It always exits 0, and prints one JSON object or nothing.`,
		Example: `  echo '{"hook_event_name": "Stop", "session_id": "s1"}' | hubsync hook`,
		Run:     func(*cobra.Command, []string) { app.hook(hookFlags{dir: app.dir, agent: agent}) },
	}
	cmd.Flags().StringVar(&agent, "agent", transcript.Claude.Name, "the `AGENT` that calls: claude, codex or gemini")
	return cmd
}

// finishCommand is the process that the hook starts at a turn's end.
const finishCommand = "finish-turns"

func newFinishCommand() *cobra.Command {
	// Every command first finishes the turns that are due, so only the sending is left for this one.
	return &cobra.Command{Use: finishCommand, Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
		env, err := systemEnv()
		if err != nil {
			return err
		}
		return fleet.SendOpenSessions(cmd.Context(), env)
	}}
}

// finishTurns records the turns that are due, in case the hook's background process was killed or is still at work.
func (a *app) finishTurns(ctx context.Context) {
	// A command that needs the environment reports what is wrong with it.
	env, _ := hub.SystemEnv()
	a.warn(hint.NoticesOf(hooks.FinishTurns(ctx, env))...)
}

// hookFlags are the flags that the hook heeds.
type hookFlags struct{ dir, agent string }

// hookCall recognises `hubsync hook`, whatever flags surround it.
// Wrong usage must not end in exit code 2, which makes an agent block a tool or force another turn.
func hookCall(args []string) (flags hookFlags, isHook bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-h" || arg == "--help":
			return flags, false
		case (arg == "-C" || arg == "--directory") && i+1 < len(args):
			i++
			flags.dir = args[i]
		case strings.HasPrefix(arg, "-C"), strings.HasPrefix(arg, "--directory="):
			flags.dir = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(arg, "-C"), "--directory"), "=")
		case arg == "--agent" && i+1 < len(args):
			i++
			flags.agent = args[i]
		case strings.HasPrefix(arg, "--agent="):
			flags.agent = strings.TrimPrefix(arg, "--agent=")
		case strings.HasPrefix(arg, "-") || isHook:
		case arg == "hook":
			isHook = true
		case i > 0 && mayTakeValue(args[i-1]):
		default:
			return flags, false
		}
	}
	return flags, isHook
}

func mayTakeValue(arg string) bool {
	return strings.HasPrefix(arg, "-") && arg != "--json" && !strings.HasPrefix(arg, "-C") && !strings.Contains(arg, "=")
}

func (a *app) hook(flags hookFlags) {
	agent := transcript.AgentNamed(strings.ToLower(cmp.Or(flags.agent, transcript.Claude.Name)))
	if agent == nil {
		a.warn(hint.Notice{
			Message: fmt.Sprintf("the hook knows no agent %q", flags.agent),
			Next:    "use --agent claude, codex or gemini",
		})
		return
	}
	// After an error env has the real clock, which is better than losing the event.
	env, envErr := hub.SystemEnv()
	output, err := hooks.Handle(context.Background(), a.stdin, hooks.Options{
		Env:            env,
		Agent:          agent,
		Dir:            cmp.Or(flags.dir, os.Getenv("CLAUDE_PROJECT_DIR")),
		FromClient:     os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "",
		AgentStep:      os.Getenv(hub.AgentStepVariable) == "1",
		StartFinishing: startFinishing,
		StartSync:      startSync,
	})
	err = cmp.Or(err, envErr)
	if output == nil && err == nil {
		return
	}
	// A client that has stopped listening must not turn into an exit status.
	signal.Ignore(syscall.SIGPIPE)
	_, _ = a.stdout.Write(output)
	if err != nil {
		a.warn(hint.NoticeOf(err))
	}
}

func startSync(h *hub.Hub, pull bool) error {
	if h.GitDir == "" {
		return startFinishing()
	}
	args := []string{"push", "--state-only", "--from-hook"}
	if pull {
		args = append(args, "--and-pull")
	}
	// A worktree may be removed as soon as its session ends.
	return detach(h.MainRoot, args...)
}

// startFinishing leaves the session's folder, which Windows could not remove while a process runs in it.
func startFinishing() error { return detach(string(os.PathSeparator), finishCommand) }

func detach(dir string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Dir = dir
	return process.Detach(cmd)
}
