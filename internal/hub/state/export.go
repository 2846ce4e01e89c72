package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const (
	version      = 1
	lockPatience = time.Minute
	// parallelWrites lets the disk flush several files at once.
	parallelWrites = 8
)

// Base has the files in which the fetched commit differs from the last one that a branch shares with it.
// Each has the name of its blob in that older commit, or "" if it was not there.
type Base map[string]string

// record describes the exported folder.
type record struct {
	Commit  string          `json:"commit"`
	Flags   string          `json:"flags,omitempty"`   // the flags file that was exported
	Bases   map[string]Base `json:"bases"`             // by the content of a HEAD file
	Writing []string        `json:"writing,omitempty"` // files that an unfinished export may have changed
}

// Export is a commit to export.
type Export struct {
	Commit string
	Files  fs.FS           // of that commit
	Bases  map[string]Base // by the content of a HEAD file, such as that of Head
	// Changed lists the files below Roots that differ from the previous export's, or all if there was none.
	Changed []string
	Afresh  bool // Changed lists all files
}

// FetchedRoots returns the files and folders that are exported.
func FetchedRoots(h *hub.Hub) []string {
	roots := []string{hub.ConfigFile, hub.MemoryDir, hub.QueueDir, hub.StateDir}
	if flags := h.Config.Tutorials.FlagsFile; flags != "" {
		roots = append(roots, flags)
	}
	return roots
}

// Head returns what the checkout's HEAD file holds, such as "ref: refs/heads/main".
func Head(h *hub.Hub) string {
	content, _ := os.ReadFile(filepath.Join(h.GitDir, "HEAD")) // without it, git reports the damage
	return strings.TrimSpace(string(content))
}

func recordFile(h *hub.Hub) string { return h.SharedPrivate("fetched", "export.json") }

func filesDir(h *hub.Hub) string { return h.SharedPrivate("fetched", "files") }

func readRecord(h *hub.Hub) (record, error) { return files.Load[record](recordFile(h), version) }

// UpdateFetched makes the folder what plan returns. It gives plan the commit that was exported last, or "".
func UpdateFetched(ctx context.Context, h *hub.Hub, plan func(previous string) (Export, error)) error {
	unlock, err := files.Lock(ctx, h.SharedPrivate("fetched.lock"), lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	last, err := readRecord(h)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filesDir(h)); err != nil {
		last = record{}
	}
	export, err := plan(last.Commit)
	if err != nil {
		return err
	}
	if export.Afresh {
		last = record{}
		if err := errors.Join(os.RemoveAll(h.SharedPrivate("fetched")), files.MkdirAll(filesDir(h), 0o755)); err != nil {
			return err
		}
	}
	next := record{Commit: export.Commit, Flags: h.Config.Tutorials.FlagsFile, Bases: export.Bases}
	names := slices.Concat(last.Writing, export.Changed)
	if next.Flags != last.Flags && next.Flags != "" {
		names = append(names, next.Flags)
	}
	if len(names) == 0 && reflect.DeepEqual(last, next) {
		return nil
	}
	if len(names) > 0 {
		last.Writing = slices.Compact(slices.Sorted(slices.Values(names)))
		if err := files.Save(recordFile(h), version, last); err != nil {
			return err
		}
		if err := copyFiles(export.Files, filesDir(h), last.Writing); err != nil {
			return err
		}
	}
	return files.Save(recordFile(h), version, next)
}

// copyFiles makes the named files in dir what they are in files. Removals come first, since a file may
// take the place of a folder.
func copyFiles(list fs.FS, dir string, names []string) error {
	kept := map[string]fs.FileMode{}
	for _, name := range names {
		local, err := filepath.Localize(name)
		if err != nil {
			continue // this system cannot have a file of that name
		}
		path := filepath.Join(dir, local)
		info, err := fs.Stat(list, name)
		switch {
		case err == nil && !info.IsDir():
			kept[name] = 0o644 | info.Mode()&0o111
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		default:
			// Folders go with their last file, as in git.
			for path != dir && os.Remove(path) == nil {
				path = filepath.Dir(path)
			}
		}
	}
	var writers errgroup.Group
	writers.SetLimit(parallelWrites)
	for name, perm := range kept {
		path := filepath.Join(dir, filepath.FromSlash(name))
		content, err := fs.ReadFile(list, name)
		if _, isTooLarge := errors.AsType[files.TooLarge](err); isTooLarge {
			_ = os.Remove(path) // there may be no older version
			continue
		}
		if err == nil {
			// Not in the writers: a folder is opened to the group only if its parent has been already.
			err = files.MkdirAll(filepath.Dir(path), 0o755)
		}
		if err != nil {
			return errors.Join(err, writers.Wait())
		}
		writers.Go(func() error {
			staged, err := files.Stage(path, content, perm)
			if err != nil {
				return err
			}
			return files.Rename(staged, path)
		})
	}
	return writers.Wait()
}
