package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
)

// utilities are the programs of Git for Windows that hubsync and its tests start. Each does only what they ask of it.
var utilities = map[string]func(call) error{
	"rm": remove, "mkdir": mkdir, "touch": touch, "mv": move, "cp": copyTree, "ls": list, "find": find,
	"cat": cat, "grep": grep, "head": head, "seq": seq, "sort": sortLines, "tr": translate, "wc": count,
	"gzip": zip, "gunzip": gunzip, "sleep": sleep, "taskkill": kill,
	"chmod": func(call) error { return nil }, // Windows has no such modes
}

// call is one run of a utility.
type call struct {
	dir  string
	in   io.Reader
	out  io.Writer
	args []string
}

func withUtilities(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		if utilities[args[0]] == nil {
			return next(ctx, args)
		}
		shell := interp.HandlerCtx(ctx)
		return runUtility(args[0], call{dir: shell.Dir, in: shell.Stdin, out: shell.Stdout, args: args[1:]}, shell.Stderr)
	}
}

func runUtility(name string, c call, stderr io.Writer) error {
	err := utilities[name](c)
	if _, isStatus := errors.AsType[interp.ExitStatus](err); err == nil || isStatus {
		return err
	}
	fmt.Fprintf(stderr, "%s: %v\n", name, err)
	return interp.ExitStatus(2)
}

// flags takes the leading flags off the arguments, and returns their letters.
func (c *call) flags() (letters string) {
	for len(c.args) > 0 && strings.HasPrefix(c.args[0], "-") {
		letters, c.args = letters+c.args[0][1:], c.args[1:]
	}
	return letters
}

// each does something with the path that each argument names.
func (c *call) each(do func(path string) error) (err error) {
	for _, arg := range c.args {
		err = errors.Join(err, do(resolve(c.dir, arg)))
	}
	return err
}

func sleep(c call) error {
	length, err := time.ParseDuration(c.args[0] + "s")
	time.Sleep(length)
	return err
}

func kill(c call) error {
	c.flags()
	id, err := strconv.Atoi(c.args[0])
	if err != nil {
		return err
	}
	process, err := os.FindProcess(id)
	if err != nil {
		return err
	}
	return process.Kill()
}
