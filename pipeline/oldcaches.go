package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// RemoveOldCaches deletes the caches that earlier releases kept, because they hold text from sessions, forgotten
// ones included. h may be nil.
func RemoveOldCaches(env hub.Env, h *hub.Hub) (err error) {
	if env.CacheDir() != "" {
		err = os.RemoveAll(filepath.Join(env.CacheDir(), "insights"))
	}
	if h != nil {
		err = errors.Join(err, os.RemoveAll(h.Private("cache")))
	}
	if err != nil {
		return hint.With(fmt.Errorf("remove an old cache of sessions: %w", err), "delete that folder; nothing needs it")
	}
	return nil
}
