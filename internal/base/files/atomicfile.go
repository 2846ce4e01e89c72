package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// This file writes files that appear whole or not at all.

// TempSuffix ends the name of every temporary file. Such files never sync.
const TempSuffix = ".tmp"

// Write replaces the file at path, creating its folder if needed. An existing
// file keeps its permissions, and a symlink keeps pointing at the new content.
func Write(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	temp, err := Stage(path, data, perm)
	if err != nil {
		return err
	}
	if err := Rename(temp, path); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

// Stage writes data to a flushed temporary file beside path and returns its
// name, for callers that have more to do before they Rename it.
func Stage(path string, data []byte, perm fs.FileMode) (string, error) {
	if err := MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".hubsync-*"+TempSuffix)
	if err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close(), os.Chmod(temp.Name(), perm)); err != nil {
		return "", errors.Join(fmt.Errorf("write %s: %w", path, err), os.Remove(temp.Name()))
	}
	return temp.Name(), nil
}

// AppendLine adds line and a newline to the file in one write, so parallel
// writers never tear it. It starts a new line if another writer left one unfinished.
func AppendLine(path string, line []byte, perm fs.FileMode) error {
	const flags = os.O_RDWR | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(path, flags, perm)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MkdirAll(filepath.Dir(path), 0o755); err == nil {
			file, err = os.OpenFile(path, flags, perm)
		}
	}
	if err != nil {
		return err
	}
	excludeAppenders(file)
	var record []byte
	if endsMidLine(file) {
		record = append(record, '\n')
	}
	_, err = file.Write(append(append(record, line...), '\n'))
	return errors.Join(err, file.Close())
}

func endsMidLine(file *os.File) bool {
	// A size seen in the middle of a parallel write can end mid-line too, so
	// believe only one that holds still.
	for seen := int64(-1); ; {
		info, err := file.Stat()
		if err != nil || info.Size() == 0 {
			return false
		}
		if info.Size() == seen {
			return true
		}
		seen = info.Size()
		var last [1]byte
		if _, err := file.ReadAt(last[:], seen-1); err != nil || last[0] == '\n' {
			return false
		}
		// An empty write queues behind one in flight.
		_, _ = file.Write(nil)
	}
}
