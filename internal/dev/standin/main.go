// Command standin takes the place of the programs that a Windows machine has and wine lacks: the shell and the
// utilities of Git for Windows, and OpenSSH's client. The name of its file says which one it is. Under its own name,
// it makes those files beside itself. `make test-windows` uses it.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"mvdan.cc/sh/v3/interp"
)

func main() {
	err := run(context.Background(), os.Args[1:])
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		os.Exit(int(status))
	}
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		os.Exit(exit.ExitStatus())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		os.Exit(255)
	}
}

func run(ctx context.Context, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := strings.TrimSuffix(self, filepath.Ext(self))
	switch name := strings.ToLower(filepath.Base(path)); {
	case name == "standin":
		return install(self)
	case name == "sh" || name == "bash":
		return runShell(ctx, args)
	case name == "ssh":
		return runSSH(args)
	case utilities[name] != nil:
		return runUtility(name, call{dir: ".", in: os.Stdin, out: os.Stdout, args: args}, os.Stderr)
	default:
		// Windows starts no script, so a test puts NAME.exe beside its script NAME.
		return runShell(ctx, append([]string{filepath.ToSlash(path)}, args...))
	}
}

func install(self string) error {
	for _, name := range slices.AppendSeq([]string{"sh", "bash", "ssh"}, maps.Keys(utilities)) {
		if err := os.Link(self, filepath.Join(filepath.Dir(self), name+".exe")); err != nil {
			return err
		}
	}
	return nil
}
