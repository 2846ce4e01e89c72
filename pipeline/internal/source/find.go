package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// finder lists this machine's raw sessions and those in the archive.
type finder struct {
	hub    *hub.Hub
	search func(folder) bool
}

// folder is one that has yet to be listed.
type folder struct {
	path  string
	like  rawFile // what its files have in common
	depth int     // below the machine's own folder
	// aliased means that a link may lead there too: the primary's part of the
	// archive may be a link to its own sessions.
	aliased bool
}

type listing struct {
	files   []rawFile
	folders []folder
	damage  []records.Damage
}

// everywhere stops far below the deepest transcript of a subagent.
func everywhere(f folder) bool { return f.depth <= 16 }

// towardsUnshared reaches MACHINE/hub/unshared/corrections, and leaves the transcripts' folders unlisted.
func towardsUnshared(f folder) bool {
	unshared := path.Base(hub.UnsharedDir)
	return f.depth <= 1 ||
		f.depth <= 3 && (filepath.Base(f.path) == unshared || filepath.Base(filepath.Dir(f.path)) == unshared)
}

// find lists a level of folders at a time, side by side.
func (f finder) find(ctx context.Context) ([]rawFile, []records.Damage, error) {
	all := f.machines()
	entered := map[string]bool{}
	for len(all.folders) > 0 {
		level, err := cores.Map(ctx, slices.DeleteFunc(all.folders, func(next folder) bool {
			return !f.search(next) || next.aliased && seenBefore(next.path, entered)
		}), f.list)
		if err != nil {
			return nil, nil, err
		}
		all.folders = nil
		for _, found := range level {
			all.files = append(all.files, found.files...)
			all.folders = append(all.folders, found.folders...)
			all.damage = append(all.damage, found.damage...)
		}
	}
	return all.files, all.damage, nil
}

func seenBefore(folder string, entered map[string]bool) bool {
	target, err := filepath.EvalSymlinks(folder)
	seen := err == nil && entered[target]
	entered[target] = true
	return seen
}

func (f finder) machines() (found listing) {
	found.folders = []folder{{f.hub.Path(hub.SessionsDir), f.onMachine(f.hub.Machine), 1, true}}
	archive := f.hub.ArchivePath()
	for _, entry := range found.read(archive, f.name(archive)) {
		if !strings.HasPrefix(entry.Name(), ".") && !entry.Type().IsRegular() {
			machine, _ := f.hub.Config.Lookup(entry.Name())
			found.folders = append(found.folders, folder{filepath.Join(archive, entry.Name()), f.onMachine(machine), 0, true})
		}
	}
	return found
}

func (f finder) onMachine(machine hub.Machine) rawFile {
	file := rawFile{machine: machine.Name}
	if hubpath.IsAbsolute(machine.Root) && !strings.HasPrefix(machine.Root, "~") {
		file.roots = []string{machine.Root}
	}
	if machine.Name == f.hub.Machine.Name {
		file.roots = append(file.roots, f.hub.Root)
	}
	return file
}

func (f finder) list(in folder) (found listing) {
	name := f.name(in.path)
	entries := found.read(in.path, name)
	for _, entry := range entries {
		// The archive is compressing the file, or was stopped while it did.
		if plain, compressed := strings.CutSuffix(entry.Name(), ".gz"); compressed && listed(entries, plain) {
			continue
		}
		file := in.like
		file.path, file.name = in.path+string(filepath.Separator)+entry.Name(), name+"/"+entry.Name()
		if entry.IsDir() {
			found.folders = append(found.folders, folder{file.path, in.like, in.depth + 1, false})
			continue
		}
		if !holdsRecords(entry.Name()) && entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		switch info, err := os.Stat(file.path); {
		case err != nil:
			found.damage = append(found.damage, unreadable(file.name, err))
		case info.IsDir():
			found.folders = append(found.folders, folder{file.path, in.like, in.depth + 1, true})
		case info.Mode().IsRegular() && holdsRecords(entry.Name()):
			file.size, file.modTime = info.Size(), info.ModTime().UnixNano()
			found.files = append(found.files, file)
		}
	}
	return found
}

func (l *listing) read(folder, name string) []fs.DirEntry {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.damage = append(l.damage, unreadable(name, err))
	}
	return entries
}

func listed(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name,
		func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) })
	return found
}

func (f finder) name(folder string) string {
	if inside, ok := strings.CutPrefix(folder, f.hub.Root+string(filepath.Separator)); ok {
		folder = inside
	}
	return filepath.ToSlash(folder)
}

// holdsRecords also accepts NAME.~1~, the archive's earlier version of a file
// that was rewritten, since it may have calls that the new one lost.
func holdsRecords(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	if kept := strings.LastIndex(name, ".~"); kept > 0 && strings.HasSuffix(name, "~") {
		name = strings.TrimSuffix(name[:kept], ".gz")
	}
	return !strings.HasPrefix(name, ".") &&
		(strings.HasSuffix(name, ".jsonl") || strings.HasPrefix(name, "session_") && strings.HasSuffix(name, ".json"))
}
