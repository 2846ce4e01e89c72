package fleet

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"

	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// FollowConfig gives the hub the config that was last fetched, so that it does not matter which branch is checked
// out or how far behind that is. A config with changes of the user's own stands. It reports whether anything changed.
func FollowConfig(ctx context.Context, h *hub.Hub) (bool, error) {
	// What is wrong with the checkout's own file was said when that was loaded.
	theirs, _ := fs.ReadFile(OpenNewest(ctx, h), hub.ConfigFile)
	ours, _ := fs.ReadFile(h.WorkingTree(), hub.ConfigFile)
	if theirs == nil || sameText(ours, theirs) {
		return false, nil
	}
	if err := h.UseConfig(theirs); err != nil {
		return false, fmt.Errorf("on %s/%s: %w", h.Config.Remote, h.Config.Branch, err)
	}
	return true, nil
}

// HasOwnConfig reports whether the checkout's config is one that the remote has never had.
func HasOwnConfig(ctx context.Context, h *hub.Hub) bool {
	s := OpenNewest(ctx, h)
	shown, err := fs.ReadFile(s, hub.ConfigFile)
	if err != nil || !s.IsPublished(hub.ConfigFile) {
		return err == nil
	}
	published, _ := s.Published()
	theirs, _ := fs.ReadFile(published, hub.ConfigFile)
	return !sameText(shown, theirs)
}

func sameText(a, b []byte) bool { return bytes.Equal(text.Clean(a), text.Clean(b)) }
