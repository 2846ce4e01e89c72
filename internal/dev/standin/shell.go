package main

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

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
		return interp.DefaultOpenHandler()(ctx, windowsPath(path), flag, perm)
	}
	shell, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr), interp.Params(params...),
		interp.OpenHandler(open), interp.ExecHandlers(withUtilities))
	if err != nil {
		return err
	}
	return shell.Run(ctx, program)
}

var drive = regexp.MustCompile(`^/([a-zA-Z])/`)

// windowsPath turns Git Bash's /c/users into C:/users.
func windowsPath(path string) string { return drive.ReplaceAllString(path, "$1:/") }
