package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrIndexLocked means that another process holds the index's lock.
var ErrIndexLocked = errors.New("another git process holds")

// holdLock creates the lock, says so, and removes it when its input ends. Git runs it in its own shell on every system.
const holdLock = `!f() {
	trap '' PIPE; set -C; true >"$1" || exit 1
	trap 'command -p rm -f "$1" || rm -f "$1"' EXIT; trap exit HUP INT TERM
	echo locked; read -r line
}; f`

// LockIndex takes the lock file that git takes before it changes the index or checks files out.
//
// A process of its own holds the lock, and lets go when this one ends in whatever
// way. So a killed hubsync leaves no stale lock to stop the user's git.
func (r Repo) LockIndex(ctx context.Context, lock string) (unlock func(), err error) {
	if _, err := os.Lstat(lock); err == nil {
		return nil, ErrIndexLocked
	}
	// The lock must outlast the commands that run under it, also when they are being stopped.
	holder := r.Command(context.WithoutCancel(ctx), Request{
		Args: []string{"-c", "alias.hubsync-hold=" + holdLock, "hubsync-hold", filepath.ToSlash(lock)},
		Env:  []string{"LC_ALL=C"},
	})
	var complaint bytes.Buffer
	holder.Stderr = &complaint
	input, inputErr := holder.StdinPipe()
	output, outputErr := holder.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	unlock = func() {
		_ = input.Close()
		_ = holder.Wait() // the end of its input makes it fail
	}
	if answer, _ := bufio.NewReader(output).ReadString('\n'); answer == "locked\n" {
		return unlock, nil
	}
	unlock()
	if strings.Contains(complaint.String(), "exist") {
		return nil, ErrIndexLocked
	}
	return nil, fmt.Errorf("create %s: %s", lock, strings.TrimSpace(complaint.String()))
}
