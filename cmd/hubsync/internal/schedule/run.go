package schedule

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/base/text"
)

// run returns the output of the scheduler's own program.
func run(ctx context.Context, stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := process.Command(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	err := cmd.Run()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", notInstalled(program)
	case err != nil:
		return "", hint.With(fmt.Errorf("%s %s: %w: %s", program, args[0], err, text.Line(stderr.String())),
			"check that `%s` works for this user", program)
	}
	return stdout.String(), nil
}

func notInstalled(program string) error {
	return hint.With(fmt.Errorf("%w: %s is not on the PATH", ErrUnavailable, program),
		"install cron, or give the commands that `hubsync schedule show` prints to the scheduler you use")
}
