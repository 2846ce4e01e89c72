package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Update is Write for a file that other programs write too. It gives edit the file's content, which is nil if there
// is no file, and starts over if the file has changed by the time the result is on disk. It refuses a file of more
// than limit bytes, and writes nothing if edit changes nothing.
func Update(path string, limit int64, perm fs.FileMode, edit func([]byte) ([]byte, error)) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	read := func() ([]byte, error) {
		content, err := ReadPath(path, limit)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return content, err
	}
	const attempts = 20
	for range attempts {
		before, err := read()
		if err != nil {
			return err
		}
		after, err := edit(before)
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		temp, err := Stage(path, after, perm)
		if err != nil {
			return err
		}
		if now, err := read(); err == nil && bytes.Equal(before, now) {
			return replace(temp, path, after)
		}
		if err := os.Remove(temp); err != nil {
			return err
		}
	}
	return fmt.Errorf("another program keeps changing %s", path)
}

// replace puts the staged file in path's place.
func replace(temp, path string, data []byte) error {
	err := Rename(temp, path)
	if err == nil {
		return nil
	}
	// A file that is mounted into a container cannot be replaced, only written. If that fails, the staged copy stays.
	if errors.Is(err, syscall.EBUSY) {
		if err = os.WriteFile(path, data, 0); err != nil {
			return fmt.Errorf("%w; its new content is in %s", err, temp)
		}
	}
	return errors.Join(err, os.Remove(temp))
}
