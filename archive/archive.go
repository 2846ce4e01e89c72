// Package archive mirrors each machine's raw sessions into one private folder, and never loses any.
//
// Pull copies what is new, over SFTP. Verify checks the copies against their
// hashes, and Compress gzips the old ones. Statuses and Check change nothing.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/archive/internal/store"
	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/ondisk"
)

const lockPatience = 5 * time.Second

// locate returns the archive's folder, which need not exist yet, with symlinks resolved.
func locate(h *hub.Hub) (string, error) {
	dir := h.ArchivePath()
	resolved, err := filepath.EvalSymlinks(dir)
	if _, absent := os.Lstat(dir); errors.Is(absent, fs.ErrNotExist) {
		if dir == h.Path(hub.ArchiveDir) {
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
				"set archive.dir to a folder of its own")
		}
	}
	return resolved, nil
}

func contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// claim makes the archive's folder private and invisible to git, and locks it.
func claim(ctx context.Context, dir string) (unlock func(), err error) {
	books := filepath.Join(dir, store.Bookkeeping)
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(books, 0o700)); err != nil {
		return nil, cannotWrite(err)
	}
	// This fails on a disk without permissions, which exposed reports.
	_ = os.Chmod(dir, 0o700)
	lock := filepath.Join(books, "archive.lock")
	unlock, err = lockfile.Lock(ctx, lock, lockPatience)
	if errors.Is(err, lockfile.ErrLocked) {
		return nil, hint.With(fmt.Errorf("another hubsync is working on the archive: %w", err),
			"run the command again when it has finished")
	} else if err != nil {
		return nil, cannotWrite(err)
	}
	if err := cmp.Or(hideFromGit(dir), store.UnzipBookkeeping(dir)); err != nil {
		unlock()
		return nil, cannotWrite(err)
	}
	return unlock, nil
}

func hideFromGit(dir string) error {
	ignore := filepath.Join(dir, ".gitignore")
	if rules, _ := os.ReadFile(ignore); slices.Contains(strings.Fields(string(rules)), "*") {
		return nil
	}
	return atomicfile.AppendLine(ignore, []byte("*"), 0o600)
}

func cannotWrite(err error) error {
	if err == nil || hint.Next(err) != "" {
		return err
	}
	if isDiskFull(err) {
		return hint.With(fmt.Errorf("the archive's disk is full: %w", err),
			"free some space, run `hubsync archive compress`, or move archive.dir to a larger disk; the next run resumes the copy")
	}
	return hint.With(fmt.Errorf("write to the archive: %w", err),
		"check the archive's disk and permissions; the next run resumes the copy")
}

// eachStore works on the named machines' folders, or on all of them,
// including those of machines that have left the registry.
func eachStore(
	ctx context.Context,
	h *hub.Hub,
	names []string,
	dryRun bool,
	work func(machine string, s *store.Store) error,
) error {
	dir, err := locate(h)
	if err != nil {
		return err
	}
	folders, err := machineFolders(h, dir, names)
	if err != nil || len(folders) == 0 {
		return err
	}
	if !dryRun {
		unlock, err := claim(ctx, dir)
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, machine := range folders {
		s, err := store.Open(dir, machine, dryRun)
		if err != nil {
			return err
		}
		if err := errors.Join(work(machine, s), cannotWrite(s.Close())); err != nil {
			return err
		}
	}
	return nil
}

// machineFolders leaves out a folder that hubsync knows nothing about unless
// it is named, since the archive may share its disk with other things.
func machineFolders(h *hub.Hub, dir string, names []string) ([]string, error) {
	var folders []string
	if len(names) == 0 {
		pulled, err := os.ReadDir(filepath.Join(dir, store.Bookkeeping))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range pulled {
			if entry.IsDir() {
				folders = append(folders, entry.Name())
			}
		}
		for _, machine := range h.Config.Fleet() {
			folders = append(folders, machine.Name)
		}
	}
	for _, name := range names {
		if machine, registered := h.Config.Lookup(name); registered {
			name = machine.Name
		} else if name != filepath.Base(name) || name[0] == '.' || !filepath.IsLocal(name) || !ondisk.Exists(filepath.Join(dir, name)) {
			return nil, unknownMachine(h, name)
		}
		folders = append(folders, name)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(machine string) bool {
		// A link that no pull has filled may lead to live sessions.
		info, err := os.Lstat(filepath.Join(dir, machine))
		return (err != nil || !info.IsDir()) && !store.HasIndex(dir, machine)
	}), nil
}
