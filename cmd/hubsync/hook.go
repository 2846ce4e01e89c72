package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"hubsync/hooks"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/process"
)

// newHookCommand is for the help. A real call is caught by hookCall, before cobra could refuse it.
func newHookCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Answer one Claude Code event from stdin",
		Long: `Answer one Claude Code event from stdin: record what the session did, offer a
lesson, or give a subagent its skills. "hubsync init" registers this command in
.claude/settings.json. It always exits 0, and prints one JSON object or nothing.`,
		Example: `  echo '{"hook_event_name": "Stop", "session_id": "s1"}' | hubsync hook`,
		Run:     func(*cobra.Command, []string) { app.hook(app.dir) },
	}
}

// hookCall recognises `hubsync hook`, whatever flags surround it, and returns the folder that -C names.
// Wrong usage must not end in exit code 2, which makes Claude Code block a tool or force another turn.
func hookCall(args []string) (dir string, isHook bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-h" || arg == "--help":
			return "", false
		case (arg == "-C" || arg == "--directory") && i+1 < len(args):
			i++
			dir = args[i]
		case strings.HasPrefix(arg, "-C"), strings.HasPrefix(arg, "--directory="):
			dir = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(arg, "-C"), "--directory"), "=")
		case strings.HasPrefix(arg, "-") || isHook:
		case arg == "hook":
			isHook = true
		case i > 0 && mayTakeValue(args[i-1]):
		default:
			return "", false
		}
	}
	return dir, isHook
}

func mayTakeValue(arg string) bool {
	return strings.HasPrefix(arg, "-") && arg != "--json" && !strings.HasPrefix(arg, "-C") && !strings.Contains(arg, "=")
}

func (a *app) hook(dir string) {
	// After an error env has the real clock, which is better than losing the event.
	env, envErr := hub.SystemEnv()
	output, err := hooks.Handle(context.Background(), a.stdin, hooks.Options{
		Env:        env,
		Dir:        cmp.Or(dir, os.Getenv("CLAUDE_PROJECT_DIR")),
		FromClient: os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "",
		AgentStep:  os.Getenv(hub.AgentStepVariable) == "1",
		StartSync:  startSync,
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
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	push := exec.Command(self, "push", "--state-only", "--from-hook")
	if pull {
		push.Args = append(push.Args, "--and-pull")
	}
	// A worktree may be removed as soon as its session ends.
	push.Dir = h.MainRoot
	return process.Detach(push)
}
