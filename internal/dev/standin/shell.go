package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// runShell takes `-c SCRIPT [NAME [ARG]...]` or `FILE [ARG]...`. Of other flags it heeds only -e.
func runShell(ctx context.Context, args []string) error {
	flags := ""
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flags, args = flags+args[0], args[1:]
	}
	if len(args) == 0 {
		return errors.New("give a script")
	}
	script, name := args[0], "sh"
	if !strings.Contains(flags, "c") {
		content, err := os.ReadFile(windowsPath(script))
		if err != nil {
			return err
		}
		script = string(content)
	} else {
		args = args[1:]
	}
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(script), name)
	if err != nil {
		return err
	}
	params := append([]string{"--"}, args...)
	if strings.Contains(flags, "e") {
		params = append([]string{"-e"}, params...)
	}
	open := func(ctx context.Context, path string, flag int, perm os.FileMode) (io.ReadWriteCloser, error) {
		if flag&os.O_TRUNC != 0 && path != "/dev/null" && interp.HandlerCtx(ctx).Env.Get(noClobber).IsSet() {
			flag |= os.O_EXCL
		}
		return interp.DefaultOpenHandler()(ctx, windowsPath(path), flag, perm)
	}
	shell, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr), interp.Params(params...),
		interp.OpenHandler(open), interp.CallHandler(spell), interp.ExecHandlers(withUtilities))
	if err != nil {
		return err
	}
	// The interpreter has a folder of its own. The process's could not be removed, even after a `cd`.
	if err := os.Chdir(string(filepath.Separator)); err != nil {
		return err
	}
	return shell.Run(ctx, program)
}

// noClobber is the variable that stands for `set -C`, which the interpreter lacks.
const noClobber = "STANDIN_NOCLOBBER"

// spell turns a command into one that the interpreter can run on Windows.
func spell(ctx context.Context, args []string) ([]string, error) {
	switch args[0] {
	case "kill":
		// The interpreter keeps this name for a builtin that it does not have.
		return append([]string{"taskkill"}, args[1:]...), nil
	case "set":
		if slices.Equal(args[1:], []string{"-C"}) {
			return []string{"eval", noClobber + "=1"}, nil
		}
	case "env":
		return []string{"eval", "(" + envScript(args[1:]) + ")"}, nil
	}
	if strings.ContainsAny(args[0], `/\`) && filepath.Ext(args[0]) != ".exe" {
		if content, _ := os.ReadFile(resolve(interp.HandlerCtx(ctx).Dir, args[0])); bytes.HasPrefix(content, []byte("#!")) {
			return append([]string{"sh"}, args...), nil
		}
	}
	return args, nil
}

// envScript is `env [-u NAME]... [NAME=VALUE]... COMMAND` in the shell's own words.
func envScript(args []string) string {
	switch {
	case args[0] == "-u":
		return "unset " + args[1] + "; " + envScript(args[2:])
	case strings.Contains(args[0], "="):
		return "export " + shellquote.Join(args[0]) + "; " + envScript(args[1:])
	}
	return shellquote.Join(args...)
}

var drive = regexp.MustCompile(`^/([a-zA-Z])/`)

// windowsPath turns Git Bash's /c/users into C:/users.
func windowsPath(path string) string { return drive.ReplaceAllString(path, "$1:/") }

func resolve(dir, path string) string {
	if path = windowsPath(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
