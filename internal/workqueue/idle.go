package workqueue

import (
	"fmt"
	"os"
	"path"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
)

// Every push asks whether an item waits, and reading the whole queue would
// double the time of one with nothing to do. So a "no" is remembered until a
// file comes or goes, as one does with `git stash pop`. Losing the note only costs a look.

func idleNote(h *hub.Hub) string { return h.Private("work-queue.idle") }

func queueStamp(h *hub.Hub) string {
	stamp := "v1"
	for _, folder := range []string{"", statusPending, Working.folder, Done.folder, Rejected.folder} {
		if info, err := os.Stat(h.Path(path.Join(hub.QueueDir, folder))); err == nil {
			stamp += fmt.Sprintf(" %s:%d", folder, info.ModTime().UnixNano())
		}
	}
	return stamp
}

func knownIdle(h *hub.Hub) bool {
	note, _ := os.ReadFile(idleNote(h))
	return string(note) == queueStamp(h)
}

func rememberIdle(h *hub.Hub) { _ = atomicfile.Write(idleNote(h), []byte(queueStamp(h)), 0o644) }

func forgetIdle(h *hub.Hub) { _ = os.Remove(idleNote(h)) }
