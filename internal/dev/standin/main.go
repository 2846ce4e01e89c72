// Command standin takes the place of the programs that a Windows machine has and wine lacks: the shell of
// Git for Windows, and OpenSSH's client. The name of its file says which one it is. `make test-windows` uses it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"mvdan.cc/sh/v3/interp"
)

func main() {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(os.Args[0])), ".exe")
	var err error
	switch name {
	case "sh", "bash":
		err = runShell(context.Background(), os.Args[1:])
	case "ssh":
		err = runSSH(os.Args[1:])
	default:
		err = errors.New("name this program sh, bash or ssh")
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		os.Exit(int(status))
	}
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		os.Exit(exit.ExitStatus())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(255)
	}
}
