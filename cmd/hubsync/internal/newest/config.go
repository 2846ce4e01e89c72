package newest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// FollowConfig gives the hub the config that was last fetched, so that it does not matter which branch is checked
// out or how far behind that is. A config with changes of the user's own stands. It reports whether anything changed.
func FollowConfig(ctx context.Context, h *hub.Hub) (bool, error) {
	s := Open(ctx, h)
	defer s.Close()
	if !s.IsPublished(hub.ConfigFile) {
		return false, nil
	}
	theirs, err := fs.ReadFile(s.fetched, hub.ConfigFile)
	if err != nil {
		return false, err
	}
	ours, err := fs.ReadFile(h.WorkingTree(), hub.ConfigFile)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if sameText(ours, theirs) || !isMissing && s.isEdited(hub.ConfigFile, ours) {
		return false, nil
	}
	if err := h.UseConfig(theirs); err != nil {
		return false, fmt.Errorf("on %s/%s: %w", h.Config.Remote, h.Config.Branch, err)
	}
	return true, nil
}

// HasOwnConfig reports whether the checkout's config is one that the remote has never had.
func HasOwnConfig(ctx context.Context, h *hub.Hub) bool {
	s := Open(ctx, h)
	defer s.Close()
	ours, err := fs.ReadFile(h.WorkingTree(), hub.ConfigFile)
	if !s.IsPublished(hub.ConfigFile) || err != nil {
		return err == nil
	}
	theirs, _ := fs.ReadFile(s.fetched, hub.ConfigFile)
	return !sameText(ours, theirs) && s.isEdited(hub.ConfigFile, ours)
}

// isEdited reports whether the checkout's content of a file is not what it got from the remote.
func (s *State) isEdited(file string, content []byte) bool {
	base, err := s.syncer.Base()
	if err != nil {
		return true
	}
	unedited, err := fs.ReadFile(base, file)
	return err != nil || !sameText(content, unedited)
}

func sameText(a, b []byte) bool { return bytes.Equal(text.Clean(a), text.Clean(b)) }
