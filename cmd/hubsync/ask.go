package main

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"hubsync/internal/base/text"
)

// ask puts a question to the user at the terminal, and reports whether the answer is yes.
func (a *app) ask(ctx context.Context, question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", text.Line(question))
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answered:
		return slices.Contains([]string{"y", "yes"}, answer)
	case <-ctx.Done():
		return false
	}
}
