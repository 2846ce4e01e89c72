package objects

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// FS returns the regular files and the folders of root. They have no modification times,
// and what ReadFile returns must not be written to.
func (s *Store) FS(root Hash) fs.FS { return treeFS{s, root} }

type treeFS struct {
	store *Store
	root  Hash
}

var errNotAFile, errNotAFolder = errors.New("is a directory"), errors.New("not a directory")

func (t treeFS) find(op, name string) (node, error) {
	found := node{t.store, path.Base(name), Entry{filemode.Dir, t.root}}
	var err error
	switch {
	case !fs.ValidPath(name):
		err = fs.ErrInvalid
	case name != ".":
		found.entry, err = t.store.Find(t.root, name)
		if err == nil && !found.isVisible() {
			err = fs.ErrNotExist
		}
	}
	return found, pathError(op, name, err)
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

func (t treeFS) Stat(name string) (fs.FileInfo, error) {
	found, err := t.find("stat", name)
	if err != nil {
		return nil, err
	}
	return found.Info()
}

func (t treeFS) ReadFile(name string) ([]byte, error) {
	found, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		return nil, pathError("read", name, errNotAFile)
	}
	content, err := t.store.Blob(found.entry.Hash)
	return content, pathError("read", name, err)
}

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	if !found.IsDir() {
		return nil, pathError("readdir", name, errNotAFolder)
	}
	entries, err := t.store.folder(found.entry.Hash)
	var listing []fs.DirEntry
	for _, child := range slices.Sorted(maps.Keys(entries)) {
		if n := (node{t.store, child, entries[child]}); n.isVisible() {
			listing = append(listing, n)
		}
	}
	return listing, pathError("readdir", name, err)
}

func (t treeFS) Open(name string) (fs.File, error) {
	found, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	if found.IsDir() {
		listing, err := t.ReadDir(name)
		return &openFolder{found, listing}, err
	}
	content, err := t.store.Blob(found.entry.Hash)
	return openFile{found, bytes.NewReader(content)}, pathError("read", name, err)
}

type node struct {
	store *Store
	name  string
	entry Entry
}

func (n node) isVisible() bool   { return n.entry.IsFile() || n.entry.IsFolder() }
func (n node) Name() string      { return n.name }
func (n node) IsDir() bool       { return n.entry.IsFolder() }
func (n node) Type() fs.FileMode { return n.Mode().Type() }
func (node) ModTime() time.Time  { return time.Time{} }
func (node) Sys() any            { return nil }

func (n node) Info() (fs.FileInfo, error) { return n, nil }

// Size starts a git process, so it is looked up only on demand. If that fails, so will reading the file.
func (n node) Size() (size int64) {
	if !n.IsDir() {
		size, _ = n.store.Size(n.entry.Hash)
	}
	return size
}

func (n node) Mode() fs.FileMode {
	switch n.entry.Mode {
	case filemode.Dir:
		return fs.ModeDir | 0o555
	case filemode.Executable:
		return 0o555
	}
	return 0o444
}

type openFile struct {
	node
	*bytes.Reader
}

func (f openFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f openFile) Size() int64                { return f.Reader.Size() }
func (openFile) Close() error                 { return nil }

type openFolder struct {
	node
	unread []fs.DirEntry
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.node, nil }
func (*openFolder) Close() error                 { return nil }
func (f *openFolder) Read([]byte) (int, error)   { return 0, pathError("read", f.name, errNotAFile) }

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	listing := f.unread[:n]
	f.unread = f.unread[n:]
	return listing, nil
}
