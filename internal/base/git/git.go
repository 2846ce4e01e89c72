// Package git is the one doorway to the git executable.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
)

// Repo runs git in one working tree.
type Repo struct {
	Dir string
	Env []string // NAME=value pairs added to every command
}

// Request is one git command with more than arguments.
type Request struct {
	Args  []string
	Stdin io.Reader
	Env   []string
	// Progress, if set, also gets what git writes to stderr, as it comes.
	Progress io.Writer
}

// Error is a git command that ran and failed.
type Error struct {
	Args     []string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", subcommand(e.Args), e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", subcommand(e.Args), e.Stderr)
}

// Exited reports whether err is git ending with the code, which is how many commands say "no".
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run returns the output of git, without its final newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	stdout, err := r.Do(ctx, Request{Args: args})
	return strings.TrimRight(string(stdout), "\r\n"), err
}

// Do returns the output of git as it is, also when git fails.
func (r Repo) Do(ctx context.Context, request Request) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.Command(ctx, request)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if request.Progress != nil {
		cmd.Stderr = io.MultiWriter(&stderr, request.Progress)
	}
	err := cmd.Run()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	// A daemon that git started, such as a credential cache, may keep its pipes open.
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", subcommand(request.Args), context.Cause(ctx))
	case exited:
		err = &Error{Args: request.Args, ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	case errors.Is(err, exec.ErrNotFound):
		err = hint.With(errors.New("git is not on the PATH"), "install git, or add its folder to the PATH")
	}
	return stdout.Bytes(), err
}

// Command prepares git for a caller that streams its input or output.
func (r Repo) Command(ctx context.Context, request Request) *exec.Cmd {
	cmd := process.Command(ctx, "git", request.Args...)
	cmd.Dir, cmd.Stdin = r.Dir, request.Stdin
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), pointsAtRepository), unattended, r.Env, request.Env)
	return cmd
}

var unattended = []string{
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "GIT_EDITOR=true",
	// An empty GIT_ASKPASS also silences core.askPass, and without GPG_TTY gpg has no terminal to ask on.
	"GIT_ASKPASS=", "GPG_TTY=",
	// Reads must not take index.lock from under the user.
	"GIT_OPTIONAL_LOCKS=0",
	// Some of git's messages are matched.
	"LANGUAGE=C", "LC_MESSAGES=C",
}

// pointsAtRepository matches the variables git sets for its hooks and merge
// drivers. Inherited, they would aim our commands at another index or repository.
func pointsAtRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY",
	}, name)
}

// subcommand skips options such as `-c name=value`.
func subcommand(args []string) string {
	i := slices.IndexFunc(args,
		func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") })
	if i < 0 {
		return strings.Join(args, " ")
	}
	return args[i]
}

// Fields splits the output of a command that was given -z.
func Fields(output []byte) []string {
	if len(output) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
}
