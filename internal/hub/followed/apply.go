package followed

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// outgoingSuffix ends the hidden name that a file has for a moment while it is replaced or removed.
const outgoingSuffix = ".hubsync-old" + files.TempSuffix

// errChanged means that someone wrote the file after it was read. The next run takes that up.
var errChanged = errors.New("the file has changed")

// apply writes this machine's side of the plan, once the hub has its own.
func (p *plan) apply() (err error) {
	// A lost folder's bases go before anything is filled again, or a kill halfway would read as removals.
	for _, f := range p.folders {
		if f.wasLost {
			if err := f.writeBases(f.hub, nil); err != nil {
				return err
			}
		}
	}
	for _, f := range p.folders {
		err = errors.Join(err, f.apply())
	}
	return errors.Join(err, dropExpired(p.hub.Env))
}

func (f *folderPlan) apply() error {
	for _, name := range f.found.staged {
		// A young one may belong to another command, which is editing the agent's settings.
		if info, err := os.Lstat(f.path(name)); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(f.path(name)) // it is only a copy, and does no harm
		}
	}
	bases := maps.Clone(f.bases)
	var changes []Change
	for _, name := range removalsFirst(f.agreed, f.here) {
		if err := f.keep(f.hub.Env, name, f.replacedInHub[name]); err != nil {
			return err
		}
		if from, to := f.found.files[name], f.here[name]; from != to {
			changes = append(changes, Change{Name: name, From: from, To: to})
		} else {
			set(bases, name, to)
		}
	}
	written, failures := f.writeAll(changes)
	for _, change := range written {
		set(bases, change.Name, change.To)
	}
	if maps.Equal(bases, f.bases) && !f.droppedBases {
		return failures
	}
	if f.Marker != "" && len(bases) > 0 && !files.Exists(f.Marker) {
		if err := files.Write(f.Marker, []byte(markerText), 0o600); err != nil {
			return errors.Join(failures, err)
		}
	}
	return errors.Join(failures, f.writeBases(f.hub, bases))
}

const markerText = "By this file, hubsync tells a folder that was made anew from one whose files you removed.\n"

func set(side map[string]File, name string, file File) {
	side[name] = file
	if !file.Exists {
		delete(side, name)
	}
}

// writeAll returns the changes that it has made.
func (f *folderPlan) writeAll(changes []Change) (written []Change, failures error) {
	for _, change := range changes {
		if err := f.keep(f.hub.Env, change.Name, change.From); err != nil {
			return nil, err
		}
	}
	if f.Store != nil && len(changes) > 0 {
		if err := f.Store.Write(changes); err != nil {
			return nil, err
		}
		return changes, nil
	}
	for _, change := range changes {
		if err := f.write(change); err == nil {
			written = append(written, change)
		} else if !errors.Is(err, errChanged) {
			failures = errors.Join(failures, err)
		}
	}
	return written, failures
}

// write makes the file on disk the new version, and loses nothing that a session writes at the same moment.
func (f *folderPlan) write(change Change) error {
	if !change.To.Exists {
		err := f.remove(change)
		// Folders go with their last file, as in git. The topmost is the agent's own, and stays.
		for dir := path.Dir(change.Name); strings.Contains(dir, "/") && os.Remove(f.path(dir)) == nil; {
			dir = path.Dir(dir)
		}
		return err
	}
	staged, err := files.Stage(f.path(change.Name), []byte(change.To.Content), change.To.permissions())
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	if change.From.Exists {
		if err := f.remove(change); err != nil {
			return err
		}
	}
	return create(staged, f.path(change.Name))
}

// remove takes away the version that was found. It renames the file before it compares, so that no write can fall
// between the two. After a kill, the next run puts the renamed file back.
func (f *folderPlan) remove(change Change) error {
	hidden := outgoingName(change.Name)
	err := files.Rename(f.path(change.Name), f.path(hidden))
	if errors.Is(err, fs.ErrNotExist) {
		return errChanged
	} else if err != nil {
		return err
	}
	if now, err := read(os.DirFS(f.Dir), hidden); err == nil && now.Content == change.From.Content {
		return os.Remove(f.path(hidden))
	}
	if err := f.putBack(f.hub.Env, change.Name); err != nil {
		return err
	}
	return errChanged
}

func outgoingName(name string) string {
	return path.Join(path.Dir(name), "."+path.Base(name)+outgoingSuffix)
}

// putBack undoes the renaming of a file. If a still newer version has taken its place, it is kept as replaced.
func (f Folder) putBack(env hub.Env, name string) error {
	hidden := outgoingName(name)
	err := create(f.path(hidden), f.path(name))
	if errors.Is(err, errChanged) {
		var file File
		if file, err = read(os.DirFS(f.Dir), hidden); err == nil {
			err = f.keep(env, name, file)
		}
	}
	if err == nil {
		_ = os.Remove(f.path(hidden)) // it is gone already if create had to rename it
	}
	return err
}

// create gives a file the name target, unless that is taken.
func create(file, target string) error {
	if os.Link(file, target) == nil {
		return nil
	}
	if _, err := os.Lstat(target); err == nil {
		return errChanged
	}
	return files.Rename(file, target) // the disk has no hard links
}

func (f Folder) path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

func (f File) permissions() fs.FileMode {
	if f.Executable {
		return 0o700
	}
	return 0o600
}
