package nightly

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
)

const alertTimeout = time.Minute

// alert runs the local config's nightly.on_failure command, if there is one. The
// cause reaches it on stdin and in HUBSYNC_ERROR, never on a command line.
func alert(ctx context.Context, h *hub.Hub, cause error, output io.Writer) error {
	command := h.Config.Nightly.OnFailure
	if len(command) == 0 {
		return nil
	}
	// A nightly that was told to stop has failed too, and must still say so.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alertTimeout)
	defer cancel()
	message := fmt.Sprintf("hubsync nightly failed on %s: %v\n", h.Machine.Name, cause)
	if next := hint.Next(cause); next != "" {
		message += "next: " + next + "\n"
	}
	cmd := process.Command(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = h.Root, strings.NewReader(message), output, output
	cmd.Env = append(os.Environ(), "HUBSYNC_ERROR="+strings.ReplaceAll(cause.Error(), "\x00", ""))
	if err := cmd.Run(); err != nil {
		return hint.With(fmt.Errorf("nightly.on_failure: %w", err), "correct the command in %s", hub.LocalConfigFile)
	}
	return nil
}
