package nightly

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"hubsync/internal/git"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// FollowRemoteConfig gives the hub the config that was last fetched, so that
// the night does not depend on which branch is checked out or how far behind it
// is. A config with changes of the user's own stands. It reports whether anything changed.
func FollowRemoteConfig(ctx context.Context, h *hub.Hub) (bool, error) {
	repo, tip := git.Repo{Dir: h.Root}, h.Config.TrackingRef()
	// Without the remote's config, for whatever reason, the checkout's is all there is.
	theirs, found, _ := repo.FileAt(ctx, tip, hub.ConfigFile)
	ours, err := fs.ReadFile(h.WorkingTree(), hub.ConfigFile)
	if !found || bytes.Equal(text.Clean(ours), text.Clean(theirs)) {
		return false, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		base, _ := repo.Run(ctx, "merge-base", "HEAD", tip)
		if unedited, _, _ := repo.FileAt(ctx, base, hub.ConfigFile); base == "" ||
			!bytes.Equal(text.Clean(ours), text.Clean(unedited)) {
			return false, nil
		}
	}
	if err := h.UseConfig(theirs); err != nil {
		return false, fmt.Errorf("on %s/%s: %w", h.Config.Remote, h.Config.Branch, err)
	}
	return true, nil
}
