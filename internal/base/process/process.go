// Package process starts other programs so that they can neither prompt nor outlive their deadline.
package process

import (
	"context"
	"os/exec"
	"time"
)

// grace is how long a stopped program has to clean up, as git does its lock files.
const grace = 3 * time.Second

// Command is exec.CommandContext for unattended use. The program has no
// terminal to prompt on, and when ctx ends it is asked to stop together with
// every process it started.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error { return stopGroup(cmd.Process) }
	cmd.WaitDelay = grace
	return cmd
}

// Detach starts cmd so that it outlives this process and its terminal, and does not wait for it.
// It gets none of this process's open files, or whoever reads one of them would wait for it after all.
func Detach(cmd *exec.Cmd) error {
	keepOpenFilesFromChildren()
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
