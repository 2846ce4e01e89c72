package phase

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"

	"hubsync/internal/records"
	"hubsync/internal/text"
)

const maxFileBytes = 64 << 20

// ReadBounded reads a whole file, and refuses one that is far too big to be a hub's state.
func ReadBounded(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, name); err == nil && info.Size() > maxFileBytes {
		return nil, errors.New("over the limit of 64 MB")
	}
	return fs.ReadFile(files, name)
}

// ReadOptional is ReadBounded for a file that need not exist, and is then empty.
func ReadOptional(files fs.FS, name string) ([]byte, error) {
	raw, err := ReadBounded(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return raw, err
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

// RefuseConflict fails for a file that a merge left unfinished.
func RefuseConflict(content []byte) error {
	for line := range bytes.Lines(content) {
		// A row of equals signs may also underline a heading.
		if line[0] == '<' && text.IsConflictMarker(line) {
			return errors.New("git conflict marker")
		}
	}
	return nil
}

// Unreadable reports a file or folder that was passed over whole.
func (j *Journal) Unreadable(name string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	j.Damaged(records.Damage{Position: records.Position{File: name}, Cause: err.Error()})
}
