package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
)

// Prepare makes room for a name, and returns the entry of the copy that is
// already here, or nil. A copy without an entry, such as one that rsync made,
// is given one. If formerName is not empty, a copy there is moved to name.
func (s *Store) Prepare(name, formerName string) (*Entry, error) {
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.reclaim(name), s.reclaim(formerName)); err != nil {
		return nil, err
	}
	file, found := s.locate(name)
	if former, ok := s.locateFormer(formerName); ok && !found {
		if err := s.move(former, formerName, name); err != nil {
			return nil, err
		}
		s.removeEmptyFolders(filepath.Dir(former.path))
		file, found = s.locate(name)
	}
	if !found {
		return nil, nil
	}
	entry, known := s.index.get(name)
	if known && file.fits(entry) {
		return &entry, nil
	}
	entry, err := s.adopt(name, file)
	if isBadGzip(err) {
		return nil, s.keepAsVersion(name, file)
	}
	return &entry, err
}

// Resembles reports whether Prepare would probably find a copy of this size and time. It changes nothing.
func (s *Store) Resembles(name, formerName string, source Entry) bool {
	file, ok := s.locate(name)
	if !ok {
		file, ok = s.locateFormer(formerName)
	}
	return ok && file.fits(source) && file.ModTime().Unix() == source.ModTime
}

func (s *Store) locateFormer(name string) (diskFile, bool) {
	if name == "" {
		return diskFile{}, false
	}
	file, ok := s.locate(name)
	// rsync copies symlinks, and one may lead out of the archive.
	for dir := path.Dir(name); ok && dir != "."; dir = path.Dir(dir) {
		info, err := os.Lstat(s.path(dir))
		ok = err == nil && info.IsDir()
	}
	return file, ok
}

func (s *Store) adopt(name string, file diskFile) (Entry, error) {
	entry, err := file.describe()
	if err != nil {
		return entry, err
	}
	if !s.index.dryRun {
		// Some file systems have no permissions, and the archive's own folder is private anyway.
		_ = os.Chmod(file.path, fileMode)
	}
	return entry, s.index.set(name, entry)
}

// reclaim frees NAME.gz for a source file of that name, if it is in use as the compressed NAME.
func (s *Store) reclaim(name string) error {
	plain, isGz := strings.CutSuffix(name, gzSuffix)
	if !isGz || !s.index.has(plain) {
		return nil
	}
	file, ok := s.locate(plain)
	if !ok || !file.gzipped {
		return nil
	}
	partial, err := s.Begin(plain, "unpack")
	if err != nil {
		return err
	}
	defer partial.Close()
	if err := partial.StartFromArchive(); err != nil {
		return err
	}
	entry, _ := s.index.get(plain)
	if partial.Hash() != entry.Hash {
		return s.keepAsVersion(plain, file)
	}
	_, err = partial.Commit(entry.ModTime, entry.Fresh)
	return err
}

// move renames a file, and its entry with it.
func (s *Store) move(file diskFile, from, to string) error {
	target := s.path(to)
	if file.gzipped {
		target += gzSuffix
	}
	if err := s.clear(target); err != nil {
		return err
	}
	entry, known := s.index.get(from)
	if !known || !file.fits(entry) {
		return errors.Join(s.index.forget(from), os.Rename(file.path, target))
	}
	return s.rename(file.path, target, from, to, map[string]Entry{"": entry})
}

// rename moves a file or folder with its entries, which are given by what
// follows its name. They are dropped first, so that a kill cannot leave one pointing at nothing.
func (s *Store) rename(fromPath, toPath, from, to string, entries map[string]Entry) (err error) {
	for rest := range entries {
		err = cmp.Or(err, s.index.forget(from+rest))
	}
	if err != nil {
		return err
	}
	err = files.Rename(fromPath, toPath)
	if err != nil {
		to = from
	}
	for rest, entry := range entries {
		err = cmp.Or(err, s.index.set(to+rest, entry))
	}
	return err
}

// AdoptStrays gives an entry to each file that has none, such as those that
// rsync copied and the source has since deleted. It returns their number.
func (s *Store) AdoptStrays(ctx context.Context) (adopted int, err error) {
	// The final separator makes the walk follow a machine's folder that is a symlink.
	err = filepath.WalkDir(s.dir+string(filepath.Separator), func(path string, found fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || ctx.Err() != nil || !found.Type().IsRegular() {
			return errors.Join(err, ctx.Err())
		}
		name := s.nameOf(path)
		plain := strings.TrimSuffix(name, gzSuffix)
		if s.index.has(name) || s.index.has(plain) {
			return nil
		}
		adopted++
		if file, ok := s.locate(plain); ok && file.gzipped {
			if _, err := s.adopt(plain, file); !isBadGzip(err) {
				return err
			}
		}
		if file, ok := s.locate(name); ok {
			_, err = s.adopt(name, file)
		}
		return err
	})
	return adopted, err
}

func (s *Store) nameOf(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, s.dir+string(filepath.Separator)))
}
