package phase

import (
	"bytes"
	"errors"
	"io/fs"

	"hubsync/internal/records"
)

const maxFileBytes = 64 << 20

// ReadBounded reads a whole file, and refuses one that is far too big to be a hub's state.
func ReadBounded(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, name); err == nil && info.Size() > maxFileBytes {
		return nil, errors.New("over the limit of 64 MB")
	}
	return fs.ReadFile(files, name)
}

// RefuseConflict fails for a file that a merge left unfinished.
func RefuseConflict(content []byte) error {
	for line := range bytes.Lines(content) {
		// A row of equals signs may also underline a heading.
		if line[0] == '<' && records.IsConflictMarker(line) {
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
