package hub

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WorkingTree is a read-only view of the files on disk.
func (h *Hub) WorkingTree() fs.FS { return workingTree{os.DirFS(h.Root), h.Root} }

// workingTree refuses to read a pipe or a device, which might never end. A committed symlink can lead to one.
type workingTree struct {
	fs.FS
	root string
}

var errSpecialFile = errors.New("not a regular file")

func (t workingTree) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(t.FS, name)
	return info, named(err, name)
}

func (t workingTree) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(t.FS, name) }

func (t workingTree) Open(name string) (fs.File, error) {
	file, _, err := t.open(name)
	return file, err
}

func (t workingTree) ReadFile(name string) ([]byte, error) {
	file, size, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.Bytes(), named(err, name)
}

func (t workingTree) open(name string) (_ fs.File, size int64, err error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return nil, 0, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	// Without O_NONBLOCK, opening a pipe waits for its writer.
	file, err := os.OpenFile(filepath.Join(t.root, local), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, named(err, name)
	}
	info, err := file.Stat()
	if err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice) != 0 {
		err = &fs.PathError{Op: "open", Err: errSpecialFile}
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, named(err, name)
	}
	return file, info.Size(), nil
}

// named makes an error speak of the path in the hub, and not of the one on this machine.
func named(err error, name string) error {
	if located, ok := errors.AsType[*fs.PathError](err); ok {
		located.Path = name
		// As in a commit, nothing is below a file, such as one named config where a folder was looked for.
		if errors.Is(err, syscall.ENOTDIR) {
			located.Err = fs.ErrNotExist
		}
	}
	return err
}
