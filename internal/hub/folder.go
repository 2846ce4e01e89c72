package hub

import (
	"path/filepath"

	"hubsync/internal/ondisk"
)

// OpenFolder is Open that also takes a copy of a hub with neither git nor a
// config, for commands that only read. Such a copy has to be dir itself.
func OpenFolder(dir string, env Env) (*Hub, error) {
	h, err := Locate(dir, env)
	if root, absErr := filepath.Abs(dir); err != nil && absErr == nil {
		if copied := (&Hub{Env: env, Root: root}); ondisk.Exists(copied.Path(StateDir)) ||
			ondisk.Exists(copied.Path(QueueDir)) {
			h, err = copied, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return h, h.LoadConfig()
}
