package followed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// keptDays is how long a version that was replaced or removed can be recovered.
const keptDays = 30

// errChanged means that someone wrote the file after it was read. The next run takes that up.
var errChanged = errors.New("the file has changed")

// replacedDir has a folder for each day, with the versions that were replaced or removed on it.
func replacedDir(env hub.Env) string { return filepath.Join(env.DataDir(), "replaced") }

// apply writes this machine's side of the plan, once the hub has its own.
func (p *plan) apply() (err error) {
	for _, f := range p.folders {
		err = errors.Join(err, f.apply())
	}
	days, _ := os.ReadDir(replacedDir(p.hub.Env)) // it is missing until the first version is kept
	for _, entry := range days {
		day, notADay := time.Parse(time.DateOnly, entry.Name())
		if notADay == nil && p.hub.Now().After(day.AddDate(0, 0, keptDays+1)) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(replacedDir(p.hub.Env), entry.Name())))
		}
	}
	return err
}

func (f *folderPlan) apply() error {
	// A lost folder's bases go before it is filled again, or a kill halfway would read as removals.
	if f.wasLost {
		if err := f.writeBases(f.hub, nil); err != nil {
			return err
		}
	}
	var failures error
	bases := maps.Clone(f.bases)
	for _, name := range removalsFirst(f.agreed, f.here) {
		file := f.here[name]
		err := f.keep(name, f.replacedInHub[name])
		if err == nil && file != f.found.files[name] {
			err = f.write(name, file)
		}
		switch {
		case errors.Is(err, errChanged):
		case err != nil:
			failures = errors.Join(failures, err)
		case file.Exists:
			bases[name] = file
		default:
			delete(bases, name)
		}
	}
	if maps.Equal(bases, f.bases) {
		return failures
	}
	return errors.Join(failures, f.writeBases(f.hub, bases))
}

// write makes the file on disk the new version, and loses nothing that a session writes at the same moment.
func (f *folderPlan) write(name string, file File) error {
	if err := f.keep(name, f.found.files[name]); err != nil {
		return err
	}
	if !file.Exists {
		return f.remove(name)
	}
	staged, err := files.Stage(f.path(name), []byte(file.Content), file.permissions())
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	if f.found.files[name].Exists {
		if err := f.remove(name); err != nil {
			return err
		}
	}
	return create(staged, f.path(name))
}

// remove takes away the version that was found. It renames the file before it compares, so that no write can fall
// between the two. A kill then leaves the file missing, and the next run brings in the hub's version.
func (f *folderPlan) remove(name string) error {
	dir := filepath.Dir(f.path(name))
	hidden := fmt.Sprintf(".hubsync-%d%s", time.Now().UnixNano(), files.TempSuffix)
	err := files.Rename(f.path(name), filepath.Join(dir, hidden))
	if errors.Is(err, fs.ErrNotExist) {
		return errChanged
	} else if err != nil {
		return err
	}
	now, err := read(os.DirFS(dir), hidden)
	if err == nil && now.Content == f.found.files[name].Content {
		return os.Remove(filepath.Join(dir, hidden))
	}
	err = create(filepath.Join(dir, hidden), f.path(name))
	if errors.Is(err, errChanged) && now.Exists {
		err = f.keep(name, now) // a still newer version has taken its place
	}
	if err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(dir, hidden)) // it is gone already if create had to rename it
	return errChanged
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

// keep saves a version that is about to be replaced or removed.
func (f *folderPlan) keep(name string, file File) error {
	if !file.Exists {
		return nil
	}
	sum := sha256.Sum256([]byte(file.Content))
	day := filepath.Join(replacedDir(f.hub.Env), f.hub.Now().UTC().Format(time.DateOnly))
	if err := files.MkdirAll(day, 0o700); err != nil {
		return err
	}
	kept := filepath.Join(day, path.Base(f.HubDir), fmt.Sprintf("%s.%x", filepath.FromSlash(name), sum[:4]))
	return files.Write(kept, []byte(file.Content), file.permissions())
}

func (f File) permissions() fs.FileMode {
	if f.Executable {
		return 0o700
	}
	return 0o600
}
