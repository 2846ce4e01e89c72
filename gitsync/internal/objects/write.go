package objects

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/internal/base/hint"
)

// WriteFile stores a regular file, which is executable if the one it replaces was.
func (s *Store) WriteFile(content []byte, replaces Entry) (entry Entry, err error) {
	entry.Mode = filemode.Regular
	if replaces.IsFile() {
		entry.Mode = replaces.Mode
	}
	entry.Hash, err = s.write(plumbing.BlobObject, int64(len(content)), bytes.NewReader(content))
	return entry, err
}

// WriteCommit stores a commit as it is, unsigned.
func (s *Store) WriteCommit(commit *object.Commit) (Hash, error) { return s.encode(commit) }

func (s *Store) encode(value object.Object) (Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := value.Encode(encoded); err != nil {
		return Hash{}, err
	}
	content, err := encoded.Reader()
	if err != nil {
		return Hash{}, err
	}
	return s.write(encoded.Type(), encoded.Size(), content)
}

func (s *Store) write(kind plumbing.ObjectType, size int64, content io.Reader) (Hash, error) {
	hash, err := s.writeLoose(kind, size, content)
	if err != nil {
		err = hint.With(fmt.Errorf("write to the repository: %w", err), "check the disk's free space and permissions")
	}
	return hash, err
}

func (s *Store) writeLoose(kind plumbing.ObjectType, size int64, content io.Reader) (Hash, error) {
	// Under this name, git gc removes a file that a crash leaves behind.
	temp, err := os.CreateTemp(s.dir, "tmp_obj_")
	if err != nil {
		return Hash{}, err
	}
	defer os.Remove(temp.Name())
	hash, err := compress(temp, kind, size, content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return Hash{}, err
	}
	return hash, s.place(temp.Name(), hash)
}

func compress(file io.Writer, kind plumbing.ObjectType, size int64, content io.Reader) (Hash, error) {
	buffered := bufio.NewWriterSize(file, 64<<10)
	loose := objfile.NewWriter(buffered)
	if err := loose.WriteHeader(kind, size); err != nil {
		return Hash{}, err
	}
	_, err := io.Copy(loose, content)
	return loose.Hash(), errors.Join(err, loose.Close(), buffered.Flush())
}

// place names a finished object. It takes its permissions from the objects
// folder, so that a repository that several users share stays shared.
func (s *Store) place(temp string, hash Hash) error {
	name := hash.String()
	path := filepath.Join(s.dir, name[:2], name[2:])
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	objects, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	// Some file systems have no permissions to change.
	if err := os.Mkdir(filepath.Dir(path), objects.Mode().Perm()); err == nil {
		_ = os.Chmod(filepath.Dir(path), objects.Mode())
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	_ = os.Chmod(temp, objects.Mode().Perm()&0o444)
	return os.Rename(temp, path)
}
