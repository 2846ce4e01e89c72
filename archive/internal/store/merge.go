package store

import (
	"cmp"
	"crypto/sha256"
	"io"
	"slices"
	"strings"
)

// Add copies a file from another archive's store, and reports whether its content was new here. Where both stores
// have the name with different content, the later file gets the name and the other becomes an earlier version.
// The copy is on the disk when Add returns, so the caller may delete the original.
func (s *Store) Add(from *Store, name string) (added bool, err error) {
	file, found := from.locate(name)
	if !found {
		return false, nil
	}
	theirs, err := file.describe()
	if err != nil {
		return false, err
	}
	ours, err := s.Prepare(name, "")
	if err != nil {
		return false, err
	}
	if ours != nil {
		if s.beginsWith(name, theirs) || s.hasVersion(name, theirs) {
			return false, nil
		}
		if ours.ModTime > theirs.ModTime && !from.beginsWith(name, *ours) {
			name = s.versionName(name)
		}
	}
	partial, err := s.Begin(name, "merge")
	if err != nil {
		return false, err
	}
	defer partial.Close()
	if err := partial.Restart(); err != nil {
		return false, err
	}
	_, err = file.copyTo(partial)
	if err := cmp.Or(err, partial.file.Sync()); err != nil {
		return false, err
	}
	_, err = partial.Commit(theirs.ModTime, false)
	return err == nil, err
}

// beginsWith reports whether a file starts with the content that the entry describes.
func (s *Store) beginsWith(name string, start Entry) bool {
	content, err := s.Content(name)
	if err != nil {
		return false
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.CopyN(hash, content, start.Size)
	return err == nil && [sha256.Size]byte(hash.Sum(nil)) == start.Hash
}

func (s *Store) hasVersion(name string, content Entry) bool {
	return slices.ContainsFunc(s.Names(), func(version string) bool {
		return strings.HasPrefix(version, name+".~") && s.beginsWith(version, content)
	})
}
