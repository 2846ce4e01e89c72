// Package source reads a machine's session folders: on this machine, over SFTP, or from another hubsync.
package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/session/work"
)

// Source is a machine's sessions, by their names in its part of the archive. It is safe for concurrent use.
type Source interface {
	// List comes first. No file that it leaves out can be read.
	List(ctx context.Context) (Inventory, error)
	Open(name string) (File, error)
	// Hash returns the SHA-256 of a file's first bytes without transferring
	// them, or false if the machine cannot work it out.
	Hash(name string, length int64) ([sha256.Size]byte, bool)
}

// Rules say which sessions the archive must not get. They can only add to what a machine keeps back itself.
type Rules struct {
	Exclude   []string `json:"exclude,omitempty"`   // globs of the folders that sessions ran in
	Forgotten []string `json:"forgotten,omitempty"` // ids of sessions
}

// Inventory is what a machine has to archive.
type Inventory struct {
	Listing
	Withheld int      // files that the Rules keep out
	Folders  []string // archive folders that the machine has
	Missing  []string // and those that it was expected to have

	Failure  *hint.Notice // a whole folder cannot be read
	Warnings []hint.Notice
	Suspect  *hint.Notice // the registry's entry is probably wrong
	Unused   bool         // or else the machine has had no session yet
	Notes    []string

	Home     string
	KeepDays int // how long the agents keep a transcript there; 0 if that is unknown
	// Projects has the listed project of each session, by id, as its own machine judges it. It is "" for a private one.
	Projects map[string]string
	// Excluded has a digest of each id that the machine keeps back, so that copies from before can be hidden.
	Excluded []string
	// Work is the unfinished work of each session, by id. It counts only with TellsWork, since then it may be empty.
	Work      map[string]work.Work
	TellsWork bool
}

// FS is a machine's files. Paths have forward slashes, and are absolute or relative to its home.
type FS interface {
	// ReadDir describes a folder's entries without following symlinks.
	ReadDir(dir string) ([]fs.FileInfo, error)
	Open(path string) (File, error)
	// Home returns the home folder, or "" if that is unknown.
	Home() string
}

// File is an open file. ReadAt returns io.EOF only if the file ends before the buffer is full.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// ReadFile returns the whole of a file that open gives. One that is larger than limit is refused unread.
func ReadFile(open func(name string) (File, error), name string, limit int64) ([]byte, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if info.Size() < 0 || info.Size() > limit {
		return nil, files.TooLarge{Limit: limit}
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(io.NewSectionReader(file, 0, info.Size()), content)
	return content, err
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
