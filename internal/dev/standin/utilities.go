package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

// utilities are the programs of Git for Windows that hubsync and its tests start through a shell.
// Each does its work on one file, and takes no flags.
var utilities = map[string]func(out io.Writer, path string) error{
	"rm":    func(_ io.Writer, path string) error { return os.RemoveAll(path) },
	"mkdir": func(_ io.Writer, path string) error { return os.MkdirAll(path, 0o755) },
	"touch": func(_ io.Writer, path string) error {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o644)
		return errors.Join(err, file.Close())
	},
	"cat": func(out io.Writer, path string) error {
		content, err := os.ReadFile(path)
		if err == nil {
			_, err = out.Write(content)
		}
		return err
	},
}

func withUtilities(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		shell, utility := interp.HandlerCtx(ctx), utilities[args[0]]
		switch {
		case utility == nil:
			return next(ctx, args)
		case args[0] == "cat" && len(args) == 1:
			_, err := io.Copy(shell.Stdout, shell.Stdin)
			return err
		}
		for _, arg := range args[1:] {
			if strings.HasPrefix(arg, "-") {
				continue
			}
			path := windowsPath(arg)
			if !filepath.IsAbs(path) {
				path = filepath.Join(shell.Dir, path)
			}
			if err := utility(shell.Stdout, path); err != nil {
				fmt.Fprintf(shell.Stderr, "%s: %v\n", args[0], err)
				return interp.ExitStatus(1)
			}
		}
		return nil
	}
}
