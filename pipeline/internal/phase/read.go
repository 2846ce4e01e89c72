package phase

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"hubsync/internal/bounded"
	"hubsync/internal/records"
)

const maxFileBytes = 64 << 20

// ReadFile reads a whole file, and refuses one that is far too big to be a hub's state.
func ReadFile(files fs.FS, name string) ([]byte, error) {
	return bounded.ReadFile(files, name, maxFileBytes)
}

// List returns the paths of the files with an extension directly in a folder, which need not exist.
func List(files fs.FS, folder, extension string) (names []string, err error) {
	entries, err := fs.ReadDir(files, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(path.Ext(entry.Name()), extension) {
			names = append(names, folder+"/"+entry.Name())
		}
	}
	return names, err
}

// ErrConflict is for a file that a merge left unfinished.
var ErrConflict = errors.New("git conflict marker")

// Unreadable reports a file or folder that was passed over whole.
func (j *Journal) Unreadable(name string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	j.Damaged(records.Damage{Position: records.Position{File: name}, Cause: err.Error()})
}

// Has reports whether the hub's tracked files include a file or folder.
func (in *Input) Has(name string) bool {
	_, err := fs.Stat(in.Files, name)
	return err == nil
}
