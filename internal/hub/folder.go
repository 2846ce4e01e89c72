package hub

import (
	"errors"
	"path/filepath"

	"hubsync/internal/base/files"
)

// OpenFolder is Open for commands that only read. It also takes a copy of a hub with neither git
// nor a config, which has to be dir itself. Failing that, it opens the hub that Find finds.
func OpenFolder(dir string, env Env) (*Hub, error) {
	if copied := copyAt(dir, env); copied != nil {
		return copied, copied.LoadConfig()
	}
	h, err := Find(dir, env)
	if err != nil {
		return nil, err
	}
	h.onlyReads = true
	return h, h.LoadConfig()
}

// copyAt returns nil unless dir has a hub's folders and lies in no checkout.
func copyAt(dir string, env Env) *Hub {
	if _, err := Locate(dir, env); err == nil {
		return nil
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	copied := &Hub{Env: env, Root: root, MainRoot: root}
	if !files.Exists(copied.Path(StateDir)) && !files.Exists(copied.Path(QueueDir)) {
		return nil
	}
	return copied
}

// OpenIfAny is OpenFolder for commands that need no hub. It returns nil outside any repository,
// and in one that has neither a config nor an archive.
func OpenIfAny(dir string, env Env) (*Hub, error) {
	h, err := OpenFolder(dir, env)
	if errors.Is(err, errNoRepository) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !h.Configured && !files.Exists(h.MainPath(LocalConfigFile)) && !files.IsDir(h.ArchivePath()) {
		return nil, nil
	}
	return h, nil
}
