package phase

import (
	"errors"
	"io/fs"

	"hubsync/internal/bounded"
)

const maxFileBytes = 64 << 20

// ReadFile reads a whole file, and refuses one that is far too big to be a hub's state.
func ReadFile(files fs.FS, name string) ([]byte, error) {
	return bounded.ReadFile(files, name, maxFileBytes)
}

// ErrConflict is for a file that a merge left unfinished.
var ErrConflict = errors.New("git conflict marker")

// Has reports whether the hub's tracked files include a file or folder.
func (in *Input) Has(name string) bool {
	_, err := fs.Stat(in.Files, name)
	return err == nil
}
