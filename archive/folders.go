package archive

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
)

// eachStore works on the named machines' folders, or on all of them,
// including those of machines that have left the registry.
func (a *localArchive) eachStore(
	ctx context.Context, names []string, dryRun bool, work func(machine string, s *store.Store) error,
) error {
	folders, err := a.machineFolders(names)
	if err != nil || len(folders) == 0 {
		return err
	}
	if !dryRun {
		unlock, err := claim(ctx, a.hub, a.dir, files.Lock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, machine := range folders {
		s, err := store.Open(a.dir, machine, dryRun)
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
func (a *localArchive) machineFolders(names []string) ([]string, error) {
	h, dir := a.hub, a.dir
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
		folders = slices.AppendSeq(folders, maps.Keys(a.known.Machines))
	}
	for _, name := range names {
		if machine, registered := h.Config.Lookup(name); registered {
			name = machine.Name
		} else if !isFolderName(name) || !files.Exists(filepath.Join(dir, name)) {
			return nil, unknownMachine(h, name)
		}
		folders = append(folders, name)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(machine string) bool {
		// A symlink without an index may lead to a machine's live sessions, so it is left out.
		info, err := os.Lstat(filepath.Join(dir, machine))
		isFolder := err == nil && info.IsDir()
		return !isFolder && !store.HasIndex(dir, machine) && a.known.Machines[machine].Files == 0
	}), nil
}

// isFolderName reports whether a name can be that of a machine's folder.
func isFolderName(name string) bool {
	return filepath.IsLocal(name) && name == filepath.Base(name) && name[0] != '.'
}

// foldersOnDisk returns one machine's folder, if it has one, or with "" all, also those that only rsync has filled.
func (a *localArchive) foldersOnDisk(only string) ([]string, error) {
	entries, err := topEntries(a.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var folders []string
	for _, entry := range entries {
		name := entry.Name()
		if (only == "" || name == only) && !entry.Type().IsRegular() && isFolderName(name) {
			folders = append(folders, name)
		}
	}
	return folders, err
}
