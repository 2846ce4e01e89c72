// Package archive mirrors each machine's raw sessions into one private folder, and never loses any.
//
// Pull copies what is new from other machines, and Push sends this machine's to
// the primary, where Serve runs the same mirror. Verify checks the copies against
// their hashes, Compress gzips the old ones, Move relocates them, and Forget
// removes a session. Statuses, Check and Inspect change nothing.
package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// locate returns the archive's folder, which need not exist yet, with symlinks resolved.
func locate(h *hub.Hub) (string, error) { return resolve(h, h.ArchivePath()) }

// resolve fails for a folder that cannot be the archive.
func resolve(h *hub.Hub, dir string) (string, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if _, absent := os.Lstat(dir); errors.Is(absent, fs.ErrNotExist) {
		if dir == h.MainPath(hub.ArchiveDir) {
			return dir, nil
		}
		// Creating the parents too would fill the system disk when another one is not mounted.
		resolved, err = filepath.EvalSymlinks(filepath.Dir(dir))
		resolved = filepath.Join(resolved, filepath.Base(dir))
	}
	if err != nil {
		return "", hint.With(fmt.Errorf("the archive %s is out of reach: %w", dir, err),
			"mount its disk, create the folder, or correct archive.dir")
	}
	for _, synced := range append(hub.SyncedPaths(), hub.QueueDir, hub.MemoryDir) {
		if contains(h.Path(synced), resolved) || contains(resolved, h.Path(synced)) || contains(resolved, h.Home) {
			return "", hint.With(fmt.Errorf("the archive cannot be %s, which overlaps the home folder or what git tracks", dir),
				"give the archive a folder of its own")
		}
	}
	return resolved, nil
}

func contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func cannotWrite(err error) error {
	if err == nil || hint.Next(err) != "" {
		return err
	}
	if isDiskFull(err) {
		return hint.With(fmt.Errorf("the archive's disk is full: %w", err),
			"free some space, run `hubsync archive compress`, or `hubsync archive move` it to a larger disk; "+
				"the next run resumes the copy")
	}
	return hint.With(fmt.Errorf("write to the archive: %w", err),
		"check the archive's disk and permissions; the next run resumes the copy")
}

// withoutPath keeps the name of a private project out of a host's error, which the report publishes.
func withoutPath(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	if named, ok := errors.AsType[*os.LinkError](err); ok {
		return named.Err
	}
	return err
}
