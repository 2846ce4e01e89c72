package transcript

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/process"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// HubFolder is the archive's folder for what hooks write, which is traces and records rather than transcripts.
const HubFolder = "hub"

// maxDepth is far more folders than lie above the deepest subagent's file.
const maxDepth = 16

// Root is a folder of one machine's sessions.
type Root struct {
	Machine  string
	Folder   string // its name in the archive, such as transcripts
	Dir      string
	Archived bool
	Profile  string // as in File
}

// Live returns the folders in which this machine's agents keep sessions. They need not exist.
func Live(env hub.Env, machine string) (roots []Root) {
	for _, agent := range Agents() {
		for _, folder := range agent.Folders {
			if dir := folder.Path(env); dir != "" {
				roots = append(roots, Root{Machine: machine, Folder: folder.Name, Dir: dir})
			}
		}
	}
	return roots
}

// Archived returns the folder of each machine in an archive. An archive that does not exist has none.
func Archived(archive string) (roots []Root, damage []records.Damage) {
	entries, damage := readDir(archive)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !entry.Type().IsRegular() {
			roots = append(roots, Root{Machine: entry.Name(), Dir: filepath.Join(archive, entry.Name()), Archived: true})
		}
	}
	return roots, damage
}

// File is a transcript, or another file of records that lies among them.
type File struct {
	Agent    *Agent // nil if it is no transcript
	Path     string // for the operating system
	Machine  string
	Folder   string // its Root's name in the archive
	Name     string // below that folder, with forward slashes, and without .gz, .zst or .~N~
	Archived bool
	// Profile is the agent's Home that holds the file, if that is not the one that the environment selects.
	Profile string
	// Fetched marks a copy that was put here to be resumed. Machine is the one that it came from.
	Fetched bool
	// Earlier marks a version that the archive kept when the file was rewritten. It may have events that were lost.
	Earlier       bool
	Size, ModTime int64 // on disk; the time in nanoseconds
}

// Listing is what List found. Each list has live files, then archived ones, then earlier versions and copies.
type Listing struct {
	Files  []File // the transcripts
	Others []File // the hooks' traces and records
	Damage []records.Damage
}

// folder is one that has yet to be listed.
type folder struct {
	File   // what its files have in common
	depth  int
	linked bool // a link may lead here too: the primary's part of the archive can be a link to its own sessions
}

// List finds the files below roots, a level of folders at a time, side by side.
func List(ctx context.Context, roots []Root) (Listing, error) {
	var all Listing
	var level []folder
	for _, root := range roots {
		like := File{Path: root.Dir, Machine: root.Machine, Folder: root.Folder, Archived: root.Archived}
		like.Profile = root.Profile
		level = append(level, folder{File: like, linked: true})
	}
	entered := map[string]bool{}
	for len(level) > 0 {
		level = slices.DeleteFunc(level, func(f folder) bool {
			return f.depth > maxDepth || f.linked && enteredBefore(f.Path, entered)
		})
		listed, err := process.Map(ctx, level, listFolder)
		if err != nil {
			return Listing{}, err
		}
		level = nil
		more := 0
		for _, found := range listed {
			more += len(found.Files)
		}
		all.Files = slices.Grow(all.Files, more)
		for _, found := range listed {
			all.Files = append(all.Files, found.Files...)
			all.Others = append(all.Others, found.Others...)
			all.Damage = append(all.Damage, found.Damage...)
			level = append(level, found.folders...)
		}
	}
	for _, files := range [][]File{all.Files, all.Others} {
		slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	return all, nil
}

func (f File) rank() int {
	switch {
	case f.Earlier, f.Fetched:
		return 2
	case f.Archived:
		return 1
	}
	return 0
}

func enteredBefore(dir string, entered map[string]bool) bool {
	target, err := filepath.EvalSymlinks(dir)
	before := err == nil && entered[target]
	entered[target] = true
	return before
}

type folderListing struct {
	Listing
	folders []folder
}

func listFolder(in folder) (found folderListing) {
	entries, damage := readDir(in.Path)
	found.Damage = damage
	fetched := fetchedFrom(in.Path, entries)
	found.Files = make([]File, 0, len(entries))
	for _, entry := range entries {
		if hasPlainTwin(entry.Name(), entries) {
			continue
		}
		file := in.File
		file.Path = in.Path + string(filepath.Separator) + entry.Name()
		name := plainName(entry.Name())
		file.Name = strings.TrimPrefix(in.Name+"/"+name, "/")
		file.Earlier = in.Earlier || strings.Contains(entry.Name()[len(name):], "~")
		if machine := fetched[stem(name)]; machine != "" {
			file.Machine, file.Fetched = machine, true
		}
		if entry.IsDir() {
			found.folders = append(found.folders, in.child(file, false))
			continue
		}
		file.Agent = agentOf(file)
		wanted := file.Agent != nil || holdsRecords(file)
		if !wanted && entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		info, err := os.Stat(file.Path)
		switch {
		case err != nil:
			found.Damage = append(found.Damage, Unreadable(file.Path, err))
		case info.IsDir():
			found.folders = append(found.folders, in.child(file, true))
		case wanted && info.Mode().IsRegular():
			file.Size, file.ModTime = info.Size(), info.ModTime().UnixNano()
			found.add(file)
		}
	}
	return found
}

func (in folder) child(dir File, linked bool) folder {
	// The first level below an archived machine names the folders.
	if in.Folder == "" {
		dir.Folder, dir.Name = dir.Name, ""
		linked = true
	}
	return folder{File: dir, depth: in.depth + 1, linked: linked}
}

func (l *Listing) add(file File) {
	if file.Agent != nil {
		l.Files = append(l.Files, file)
	} else {
		l.Others = append(l.Others, file)
	}
}

// hasPlainTwin reports whether a file is being compressed, or was left half done.
func hasPlainTwin(name string, sorted []fs.DirEntry) bool {
	ext := path.Ext(name)
	if ext != ".gz" && ext != ".zst" {
		return false
	}
	_, found := slices.BinarySearchFunc(sorted, strings.TrimSuffix(name, ext), func(e fs.DirEntry, name string) int {
		return strings.Compare(e.Name(), name)
	})
	return found
}

func readDir(dir string) ([]fs.DirEntry, []records.Damage) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, []records.Damage{Unreadable(dir, err)}
	}
	return entries, nil
}

// Unreadable describes a file or folder whose reading failed.
func Unreadable(name string, err error) records.Damage {
	if located, ok := errors.AsType[*fs.PathError](err); ok {
		err = located.Err
	}
	cause := "could not be read to its end: " + err.Error()
	return records.Damage{Position: records.Position{File: name}, Cause: cause}
}
