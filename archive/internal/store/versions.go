package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"hubsync/internal/base/files"
)

const (
	longestName = 255
	// longestBase leaves room in a file name for a version number and .gz.
	longestBase = longestName - 15
)

// versionName returns the first free name of the form NAME.~N~, as `cp --backup=numbered` spells it.
func (s *Store) versionName(name string) string {
	if dir, base := path.Split(name); len(base) > longestBase {
		name = dir + strings.ToValidUTF8(base[:longestBase], "")
	}
	for n := 1; ; n++ {
		version := fmt.Sprintf("%s.~%d~", name, n)
		if !files.Exists(s.path(version)) && !files.Exists(s.path(version+gzSuffix)) && !s.index.has(version) {
			return version
		}
	}
}

// keepAsVersion turns the archived file into an earlier version.
func (s *Store) keepAsVersion(name string, file diskFile) error {
	return s.move(file, name, s.versionName(name))
}

// clear turns whatever lies at path into an earlier version. A source can
// replace a file with a folder of the same name, or a folder with a file.
func (s *Store) clear(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	name := s.nameOf(path)
	if !info.IsDir() {
		return s.keepAsVersion(name, diskFile{FileInfo: info, path: path})
	}
	entries := map[string]Entry{}
	for _, inside := range s.index.names() {
		if strings.HasPrefix(inside, name+"/") {
			entries[inside[len(name):]], _ = s.index.get(inside)
		}
	}
	version := s.versionName(name)
	return s.rename(path, s.path(version), name, version, entries)
}

// makeFolder creates a folder and its parents. It never goes through a symlink below the machine's folder.
func (s *Store) makeFolder(name string) error {
	s.foldersMu.Lock()
	defer s.foldersMu.Unlock()
	return s.makeFolderLocked(name)
}

func (s *Store) makeFolderLocked(name string) (err error) {
	if s.folders[name] {
		return nil
	}
	defer func() { s.folders[name] = err == nil }()
	if name == "." {
		return errors.Join(os.MkdirAll(s.dir, dirMode), os.MkdirAll(s.partials, dirMode))
	}
	if err := s.makeFolderLocked(path.Dir(name)); err != nil {
		return err
	}
	if info, err := os.Lstat(s.path(name)); err == nil && info.IsDir() {
		return nil
	}
	if err := s.clear(s.path(name)); err != nil {
		return err
	}
	return os.Mkdir(s.path(name), dirMode)
}
