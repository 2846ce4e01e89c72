// Package branch remembers whether a checkout is on the hub's branch. Only git
// can tell, and a hook may ask it between turns, but not after every tool call.
package branch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
)

const (
	// noteFile holds git's last answer, then the stamp of the moment it was given.
	noteFile = "on-branch-v1"
	on, off  = "on ", "off "

	patience = time.Second
	// Two changes this close together may get the same time from the file system.
	clockTick = 50 * time.Millisecond
)

// IsCheckedOut returns the last answer. Before the first, it takes the usual case: yes.
func IsCheckedOut(h *hub.Hub) bool { return !strings.HasPrefix(read(h), off) }

// Refresh asks git, unless nothing has happened since it last did. If git fails, the last answer stands.
func Refresh(ctx context.Context, h *hub.Hub) {
	now, settled := stamp(h)
	if known := read(h); known == on+now || known == off+now {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	checkedOut, err := h.OnBranch(ctx)
	if err != nil {
		return
	}
	note := off
	if checkedOut {
		note = on
	}
	if settled {
		note += now
	}
	write(h, note)
}

// NoteCommand makes the answer no, until the next Refresh, after a shell command that may have left the branch.
func NoteCommand(h *hub.Hub, command string) {
	if strings.Contains(command, "git") && (strings.Contains(command, "switch") || strings.Contains(command, "checkout")) {
		write(h, off)
	}
}

// stamp changes with every switch of branch, since git then replaces a file in one of two folders.
func stamp(h *hub.Hub) (_ string, settled bool) {
	var latest time.Time
	for _, folder := range []string{h.GitDir, filepath.Join(h.GitDir, "reftable")} {
		if info, err := os.Stat(folder); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return fmt.Sprintln(latest.UnixNano(), h.Config.Branch), time.Since(latest) > clockTick
}

func read(h *hub.Hub) string {
	note, _ := os.ReadFile(h.Private(noteFile))
	return string(note)
}

// write does not wait for the disk. A note that is lost only means asking git again.
func write(h *hub.Hub, note string) {
	if atomicfile.MkdirAll(h.Private(), 0o755) == nil {
		_ = os.WriteFile(h.Private(noteFile), []byte(note), 0o644)
	}
}
