package phase

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"hubsync/internal/change"
)

// Files is a snapshot of the hub with edits laid over it. Reads may be
// concurrent with each other, but not with edits.
type Files struct {
	base    fs.FS
	written fstest.MapFS
}

// NewFiles returns a view of base without edits.
func NewFiles(base fs.FS) *Files {
	return &Files{base: base, written: fstest.MapFS{}}
}

// Write replaces a file. Writing what is already there changes nothing.
func (f *Files) Write(name string, content []byte) {
	f.written[name] = &fstest.MapFile{Data: content, Mode: 0o644}
}

// Fork returns a copy whose further edits leave f alone.
func (f *Files) Fork() *Files {
	return &Files{base: f.base, written: maps.Clone(f.written)}
}

// Changes returns the edits that make a difference, by path.
func (f *Files) Changes() []change.File {
	var changes []change.File
	for name, file := range f.written {
		if old, err := fs.ReadFile(f.base, name); err != nil || !bytes.Equal(old, file.Data) {
			changes = append(changes, change.File{Path: name, Content: file.Data})
		}
	}
	slices.SortFunc(changes, func(a, b change.File) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// Yield runs another program's work on the hub, and gives up the edits to files
// that it changed, which would otherwise undo it. It reports whether there were any.
func (f *Files) Yield(work func()) (yielded bool) {
	before := map[string][]byte{}
	for name := range f.written {
		before[name], _ = fs.ReadFile(f.base, name)
	}
	work()
	for name, file := range f.written {
		if now, err := fs.ReadFile(f.base, name); err == nil && !bytes.Equal(now, before[name]) {
			// In place, so that it also holds for the fork that a failed phase falls back to.
			file.Data, yielded = now, true
			delete(before, name)
		}
	}
	if base, watches := f.base.(Watcher); watches {
		base.Accept(func(name string) bool {
			_, stillEdited := before[name]
			return !stillEdited
		})
	}
	return yielded
}

// Watcher is a base that refuses edits to files which changed after it read them.
type Watcher interface {
	// Accept takes the chosen files as they are now.
	Accept(chosen func(name string) bool)
}

// layer returns the file system that answers for name.
func (f *Files) layer(name string) fs.FS {
	if f.written[name] != nil {
		return f.written
	}
	return f.base
}

// Open implements fs.FS. Folders are listed with ReadDir, which sees the edits.
func (f *Files) Open(name string) (fs.File, error) {
	file, err := f.layer(name).Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return f.written.Open(name)
	}
	return file, err
}

// ReadFile implements fs.ReadFileFS.
func (f *Files) ReadFile(name string) ([]byte, error) { return fs.ReadFile(f.layer(name), name) }

// Stat implements fs.StatFS.
func (f *Files) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(f.layer(name), name)
	if errors.Is(err, fs.ErrNotExist) {
		return f.written.Stat(name)
	}
	return info, err
}

// ReadDir implements fs.ReadDirFS.
func (f *Files) ReadDir(name string) ([]fs.DirEntry, error) {
	added, _ := f.written.ReadDir(name)
	entries, err := fs.ReadDir(f.base, name)
	if err != nil && (len(added) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	added = append(added, entries...)
	slices.SortStableFunc(added, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(added, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
