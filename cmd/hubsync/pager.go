package main

import (
	"context"
	"io"
	"os"
	"os/exec"

	"github.com/kballard/go-shellquote"
)

// paged lets show print through the user's pager, if stdout is a terminal. Its context ends when the pager does.
func (a *app) paged(ctx context.Context, show func(context.Context, screen) error) error {
	s := newScreen(a.stdout)
	command, set := os.LookupEnv("PAGER")
	if !set {
		command = "less"
	}
	words, err := shellquote.Split(command)
	if err != nil || len(words) == 0 || !isTerminal(a.stdout) {
		return show(ctx, s)
	}
	pager := exec.Command(words[0], words[1:]...)
	pager.Stdout, pager.Stderr = a.stdout, a.stderr
	if os.Getenv("LESS") == "" {
		// As git has it: end at once if it fits, show colours, and leave the text on the screen.
		pager.Env = append(os.Environ(), "LESS=FRX")
	}
	in, err := pager.StdinPipe()
	if err != nil || pager.Start() != nil {
		return show(ctx, s)
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	s.w = pagerInput{in, stop}
	err = show(reading, s)
	if reading.Err() != nil {
		err = nil
	}
	in.Close()
	// However the pager ends, the reader has seen what they wanted.
	_ = pager.Wait()
	return err
}

// pagerInput stops the work once the pager takes no more.
type pagerInput struct {
	io.Writer
	stop func()
}

func (in pagerInput) Write(p []byte) (int, error) {
	n, err := in.Writer.Write(p)
	if err != nil {
		in.stop()
	}
	return n, err
}
