// Package stored reads and writes the versioned JSON files in a checkout's private storage.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
)

type file[T any] struct {
	Version int `json:"version"`
	Files   T   `json:"files"`
}

// Read returns a file's data. All such files are safe to delete, so a missing or damaged one is empty.
func Read[T any](path string, version int) (data T, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return data, nil
	} else if err != nil {
		return data, err
	}
	var read file[T]
	intact := json.Unmarshal(content, &read) == nil
	if read.Version > version {
		return data, hint.With(fmt.Errorf("%s has version %d, and this hubsync reads version %d", path, read.Version, version), "upgrade hubsync")
	}
	if intact {
		data = read.Files
	}
	return data, nil
}

// Write replaces a file's data.
func Write[T any](path string, version int, data T) error {
	content, err := json.Marshal(file[T]{version, data})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(content, '\n'), 0o644)
}
