package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// Local is this machine's own files.
type Local struct {
	home     string
	archive  fs.FileInfo
	listing  chan struct{} // bounds the open folders
	activity atomic.Int64  // counts finished reads, to tell slow work from a hung disk
}

// NewLocal leaves the archive out of listings, in case a session folder contains it.
func NewLocal(home, archive string) *Local {
	l := &Local{home: home, listing: make(chan struct{}, localAtOnce)}
	l.archive, _ = os.Stat(archive) // there need be none
	return l
}

// localAtOnce keeps a disk and a few cores busy, and fits the lowest limit on open files.
const localAtOnce = 8

// Home implements FS.
func (l *Local) Home() string { return filepath.ToSlash(l.home) }

// LocalPath returns the operating system's name for a folder of this machine, as the registry may spell it.
func LocalPath(home, dir string) string { return (&Local{home: home}).path(SFTPPath(dir)) }

func (l *Local) path(path string) string {
	if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
		path = bare // /C:/Users
	}
	path = filepath.FromSlash(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.home, path)
}

// ReadDir implements FS.
func (l *Local) ReadDir(dir string) ([]fs.FileInfo, error) {
	if !filepath.IsAbs(l.path(dir)) {
		return nil, Unreadable{errors.New("HOME is not set")}
	}
	l.listing <- struct{}{}
	defer func() { <-l.listing }()
	defer l.activity.Add(1)
	folder, err := os.Open(l.path(dir))
	if err != nil {
		return nil, unreadable(err)
	}
	defer folder.Close()
	if info, err := folder.Stat(); err == nil && os.SameFile(info, l.archive) {
		return nil, nil
	}
	entries, err := folder.Readdir(-1)
	return entries, unreadable(err)
}

// Open implements FS.
func (l *Local) Open(path string) (File, error) {
	file, err := os.Open(l.path(path))
	if err != nil {
		return nil, unreadable(err)
	}
	return localFile{file, &l.activity}, nil
}

type localFile struct {
	*os.File
	activity *atomic.Int64
}

func (f localFile) ReadAt(buffer []byte, offset int64) (int, error) {
	defer f.activity.Add(1)
	n, err := f.File.ReadAt(buffer, offset)
	return n, unreadable(err)
}
