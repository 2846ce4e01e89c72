// Package archive mirrors each machine's raw sessions into one private folder, and never loses any.
//
// Pull copies what is new from other machines, and Push sends this machine's to
// the primary, where Serve runs the same mirror. Verify checks the copies against
// their hashes, Compress gzips the old ones, Move relocates them, and Forget
// removes a session. Statuses, Check and Inspect change nothing.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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

// The archive's locks. Whatever copies into it shares the first, and holds a machine's for as long as it works on that.
const (
	archiveLock = "archive.lock"
	pullLock    = "pull.lock"
	machineLock = "machine.lock"
)

type locker func(ctx context.Context, path string, patience time.Duration) (unlock func(), err error)

// claim makes the archive's folder private and invisible to git, and locks it.
func claim(ctx context.Context, dir string, lock locker) (unlock func(), err error) {
	books := filepath.Join(dir, store.Bookkeeping)
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(books, 0o700)); err != nil {
		return nil, cannotWrite(err)
	}
	// This fails on a disk without permissions, which exposed reports.
	_ = os.Chmod(dir, 0o700)
	unlock, err = takeLock(ctx, lock, filepath.Join(books, archiveLock), lockPatience)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(hideFromGit(dir), store.UnzipBookkeeping(dir)); err != nil {
		unlock()
		return nil, cannotWrite(err)
	}
	return unlock, nil
}

func takeLock(ctx context.Context, lock locker, path string, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotWrite(err)
	}
	unlock, err = lock(ctx, path, patience)
	if errors.Is(err, lockfile.ErrLocked) {
		return nil, hint.With(fmt.Errorf("another hubsync is working on the archive: %w", err),
			"run the command again when it has finished")
	}
	_ = os.Chmod(path, 0o600) // like everything in the archive, where the disk allows it
	return unlock, cannotWrite(err)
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
			"free some space, run `hubsync archive compress`, or `hubsync archive move` it to a larger disk; "+
				"the next run resumes the copy")
	}
	return hint.With(fmt.Errorf("write to the archive: %w", err),
		"check the archive's disk and permissions; the next run resumes the copy")
}

// eachStore works on the named machines' folders, or on all of them,
// including those of machines that have left the registry.
func (v *vault) eachStore(
	ctx context.Context, names []string, dryRun bool, work func(machine string, s *store.Store) error,
) error {
	folders, err := v.machineFolders(names)
	if err != nil || len(folders) == 0 {
		return err
	}
	if !dryRun {
		unlock, err := claim(ctx, v.dir, lockfile.Lock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, machine := range folders {
		s, err := store.Open(v.dir, machine, dryRun)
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
func (v *vault) machineFolders(names []string) ([]string, error) {
	h, dir := v.hub, v.dir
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
		folders = slices.AppendSeq(folders, maps.Keys(v.known.Machines))
	}
	for _, name := range names {
		if machine, registered := h.Config.Lookup(name); registered {
			name = machine.Name
		} else if !isFolderName(name) || !ondisk.Exists(filepath.Join(dir, name)) {
			return nil, unknownMachine(h, name)
		}
		folders = append(folders, name)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(machine string) bool {
		// A link that no pull has filled may lead to live sessions.
		info, err := os.Lstat(filepath.Join(dir, machine))
		return (err != nil || !info.IsDir()) && !store.HasIndex(dir, machine) && v.known.Machines[machine].Files == 0
	}), nil
}

// isFolderName reports whether a name can be that of a machine's folder.
func isFolderName(name string) bool {
	return filepath.IsLocal(name) && name == filepath.Base(name) && name[0] != '.'
}
