// Command hubsync shares what Claude Code sessions learn between the machines around one git repository.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// errPartial means that part of the work is done and the rest needs a person.
const errPartial = exitStatus(exitPartial)

// partialError is errPartial with a cause that has yet to be told.
type partialError struct{ error }

func (e partialError) Unwrap() error { return e.error }

// usageError is a command line that makes no sense, whatever state the hub is in.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() { os.Exit(run(os.Args[1:])) }

// keepFoldersPrivate closes the data and cache folders to other users on Windows, where the modes that hubsync
// gives its files count for nothing.
func keepFoldersPrivate() {
	env, _ := hub.SystemEnv() // the command reports what is wrong with it
	for folder, movedTo := range map[string]string{env.DataDir(): env.DataHome, env.CacheDir(): env.CacheHome} {
		// A new folder in the user's profile is private already. One elsewhere must be so before its first file.
		if movedTo != "" {
			_ = os.MkdirAll(folder, 0o700) // whatever writes there reports a failure
		}
		_ = files.MakePrivate(folder) // it may be missing, or on a disk without permissions
	}
}

func run(args []string) int {
	if runtime.GOOS == "windows" {
		keepFoldersPrivate()
	}
	app := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	if dir, isHook := hookCall(args); isHook {
		app.hook(dir)
		return exitDone
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop, and a later one ends the process.
	// One that follows at once is the same request: timeout(1) signals its child, then the whole group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	root := newRootCommand(app)
	explainMisuse(root)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}

	code := exitFailed
	_, misused := errors.AsType[usageError](err)
	_, partial := errors.AsType[partialError](err)
	switch {
	case partial:
		code = exitPartial
	case misused || !app.started:
		code = exitUsage
		// A command line that could not be parsed has set no flags.
		app.json = app.json || slices.Contains(args, "--json")
		if hint.Next(err) == "" {
			err = hint.With(err, "see `%s --help`", cmd.CommandPath())
		}
	case ctx.Err() != nil:
		err = hint.With(errors.New("interrupted"), "run the command again to finish; nothing was lost")
	}
	app.fail(err)
	return code
}
