package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

// forgottenFile lists the ids of sessions that must not be archived again, one to a line.
const forgottenFile = "forgotten"

// Forgotten returns the ids that were forgotten in one machine's folder, or with "" in all of them.
func Forgotten(archive, machine string) ([]string, error) {
	listed, err := os.ReadFile(filepath.Join(archive, Bookkeeping, machine, forgottenFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(listed)), err
}

// NoteForgotten adds to those.
func NoteForgotten(archive, machine, id string) error {
	ids, err := Forgotten(archive, machine)
	if err != nil || slices.Contains(ids, id) {
		return err
	}
	path := filepath.Join(archive, Bookkeeping, machine, forgottenFile)
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	return files.Write(path, []byte(strings.Join(append(ids, id), "\n")+"\n"), fileMode)
}

// Remove deletes files, plain and compressed, with their entries and the folders that this leaves empty.
// It also deletes every unfinished copy, since those have no names to tell them by.
func (s *Store) Remove(names []string) error {
	for _, name := range names {
		paths := []string{s.path(name)}
		if !s.index.has(name + gzSuffix) {
			paths = append(paths, s.path(name+gzSuffix))
		}
		for _, path := range paths {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if err := s.index.forget(name); err != nil {
			return err
		}
		s.removeEmptyFolders(filepath.Dir(s.path(name)))
	}
	if len(names) > 0 {
		// The journal's earlier lines still name the files.
		if err := s.index.rewrite(); err != nil {
			return err
		}
	}
	return s.DropPartials()
}

// Overwrite replaces a file's content, and keeps no earlier version of it.
func (s *Store) Overwrite(name string, content []byte) error {
	partial, err := s.Begin(name, "overwrite")
	if err != nil {
		return err
	}
	defer partial.Close()
	if err := partial.Restart(); err != nil {
		return err
	}
	if _, err := partial.Write(content); err != nil {
		return err
	}
	partial.extends = true // so Commit takes the old content for superseded
	_, err = partial.Commit(partial.old.ModTime, partial.old.Fresh)
	return err
}

// removeEmptyFolders goes up from dir, and stops at the first folder that still holds something.
func (s *Store) removeEmptyFolders(dir string) {
	for dir != s.dir && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
}
