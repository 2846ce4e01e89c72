package source

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Local is this machine's own files.
type Local struct {
	Home string
	// Archive is left out of listings, in case a session folder contains it.
	Archive fs.FileInfo
}

// Path returns the operating system's name for a path.
func (l Local) Path(path string) string {
	if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
		path = bare // /C:/Users
	}
	path = filepath.FromSlash(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Home, path)
}

// ReadDir implements Source.
func (l Local) ReadDir(dir string) ([]fs.FileInfo, error) {
	if !filepath.IsAbs(l.Path(dir)) {
		return nil, Unreadable{errors.New("HOME is not set")}
	}
	folder, err := os.Open(l.Path(dir))
	if err != nil {
		return nil, unreadable(err)
	}
	defer folder.Close()
	if info, err := folder.Stat(); err == nil && os.SameFile(info, l.Archive) {
		return nil, nil
	}
	entries, err := folder.Readdir(-1)
	return entries, unreadable(err)
}

// Open implements Source.
func (l Local) Open(path string) (File, error) {
	file, err := os.Open(l.Path(path))
	if err != nil {
		return nil, unreadable(err)
	}
	return localFile{file}, nil
}

// Hash implements Source.
func (l Local) Hash(path string, length int64) (sum [sha256.Size]byte, ok bool) {
	file, err := l.Open(path)
	if err != nil {
		return sum, false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.NewSectionReader(file, 0, length))
	return [sha256.Size]byte(hash.Sum(nil)), err == nil
}

// Expect implements Source.
func (Local) Expect(int, int64) {}

// Close implements Source.
func (Local) Close() {}

type localFile struct{ *os.File }

func (f localFile) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(buffer, offset)
	return n, unreadable(err)
}
