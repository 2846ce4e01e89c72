package workqueue

import (
	"context"
	"os"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// FollowMove keeps the checkout's active item, which sessions are credited to,
// in step with a move: a started item becomes the active one, and a closed one stops being it.
func FollowMove(ctx context.Context, h *hub.Hub, moved Item) error {
	file := h.Path(hub.ActiveWRKFile)
	if !moved.Finished() {
		// It is this checkout's own, also in a hub whose .gitignore does not say so.
		if err := (git.Repo{Dir: h.Root}).Exclude(ctx, hub.ActiveWRKFile); err != nil {
			return err
		}
		return files.Write(file, []byte(moved.ID+"\n"), 0o644)
	}
	if activeID(h) != moved.ID {
		return nil
	}
	return os.Remove(file)
}

func activeID(h *hub.Hub) string {
	// A file that is missing or unreadable names no item.
	content, _ := os.ReadFile(h.Path(hub.ActiveWRKFile))
	return CanonicalID(string(text.Clean(content)))
}
