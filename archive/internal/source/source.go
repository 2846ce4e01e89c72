// Package source reads a machine's session folders, on this machine or over SFTP.
package source

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
)

// Source is a machine's files. Paths have forward slashes, and are absolute or
// relative to its home. It is safe for concurrent use.
type Source interface {
	// ReadDir describes a folder's entries without following symlinks.
	ReadDir(dir string) ([]fs.FileInfo, error)
	Open(path string) (File, error)
	// Hash returns the SHA-256 of a file's first bytes without transferring
	// them, or false if the machine cannot work it out.
	Hash(path string, length int64) ([sha256.Size]byte, bool)
	// Expect announces a transfer, so that a large one can be spread over more channels.
	Expect(files int, bytes int64)
	Close()
}

// File is an open file. ReadAt returns io.EOF only if the file ends before the buffer is full.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// OutOfReach is the loss of the whole machine.
type OutOfReach struct{ error }

func (o OutOfReach) Unwrap() error { return o.error }

// Unreadable is trouble with one file or folder.
type Unreadable struct{ Err error }

func (u Unreadable) Error() string { return u.Err.Error() }
func (u Unreadable) Unwrap() error { return u.Err }

// unreadable drops the path from an error, since the caller reports it by its name in the archive.
func unreadable(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	return Unreadable{err}
}
