package files

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// This file reads and writes hubsync's own versioned files.

type file[T any] struct {
	Version int `json:"version"`
	Files   T   `json:"files"`
}

// Load returns a file's data. All such files are safe to delete, so a missing or damaged one is empty.
func Load[T any](path string, version int) (data T, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return data, nil
	} else if err != nil {
		return data, err
	}
	var read file[T]
	intact := json.Unmarshal(content, &read) == nil
	if err := CheckVersion(path, read.Version, version); err != nil {
		return data, err
	}
	if intact {
		data = read.Files
	}
	return data, nil
}

// Save replaces a file's data.
func Save[T any](path string, version int, data T) error { return write(path, version, data, 0o644) }

// SavePrivate is Write for a file that only its owner may read.
func SavePrivate[T any](path string, version int, data T) error {
	return write(path, version, data, 0o600)
}

// Encode returns what Save writes, for a caller that writes in its own way.
func Encode[T any](version int, data T) ([]byte, error) {
	content, err := json.Marshal(file[T]{version, data})
	return append(content, '\n'), err
}

func write[T any](path string, version int, data T, perm fs.FileMode) error {
	content, err := Encode(version, data)
	if err != nil {
		return err
	}
	return Write(path, content, perm)
}
