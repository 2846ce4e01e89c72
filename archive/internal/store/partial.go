package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"

	"hubsync/internal/base/files"
)

// Partial is the next content of a file, gathered out of sight. It outlives a run that is interrupted.
type Partial struct {
	store *Store
	name  string
	file  *os.File
	left  int64 // what an earlier run left in the file
	digest
}

// digest hashes a stream, and notes whether the stream starts with the content of the entry old.
type digest struct {
	hash    hash.Hash
	size    int64
	old     Entry
	extends bool
}

func (d *digest) Write(data []byte) (int, error) {
	rest := data
	if missing := d.old.Size - d.size; 0 < missing && missing <= int64(len(data)) {
		d.hash.Write(data[:missing])
		d.extends = d.Hash() == d.old.Hash
		rest = data[missing:]
	}
	d.size += int64(len(data))
	d.hash.Write(rest)
	return len(data), nil
}

// Hash is the SHA-256 of the content so far.
func (d *digest) Hash() [sha256.Size]byte { return [sha256.Size]byte(d.hash.Sum(nil)) }

// Size is the length of the content so far.
func (d *digest) Size() int64 { return d.size }

// Begin opens the partial file for a name. Runs that give the same tag share one.
// Call Resume, StartFromArchive or Restart before writing.
func (s *Store) Begin(name, tag string) (*Partial, error) {
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.partialPath(name, tag), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	p := &Partial{store: s, name: name, file: file}
	p.resetDigest()
	p.left, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		p.Close()
	}
	return p, err
}

func (s *Store) partialPath(name, tag string) string {
	id := sha256.Sum256([]byte(name + "\x00" + tag))
	return filepath.Join(s.partials, fmt.Sprintf("%x", id[:16]))
}

// DropPartials removes what interrupted runs left of files that no longer need it.
func (s *Store) DropPartials() error {
	clear(s.folders) // so that the next copy makes the folder again
	return os.RemoveAll(s.partials)
}

func (p *Partial) resetDigest() {
	old, known := p.store.index.get(p.name)
	p.digest = digest{hash: sha256.New(), old: old, extends: known && old.Size == 0}
}

// Left is the number of bytes that an earlier run left.
func (p *Partial) Left() int64 { return p.left }

// Resume continues from what an earlier run left.
func (p *Partial) Resume() error {
	_, err := copyAll(&p.digest, io.NewSectionReader(p.file, 0, p.left))
	return err
}

// Restart begins from nothing.
func (p *Partial) Restart() error {
	if p.left == 0 && p.size == 0 {
		return nil
	}
	p.left = 0
	p.resetDigest()
	_, err := p.file.Seek(0, io.SeekStart)
	return cmp.Or(err, p.file.Truncate(0))
}

// StartFromArchive begins from the archived content, or as much of it as can
// be read. Appending to the archived file itself would show it half-written.
func (p *Partial) StartFromArchive() error {
	if err := p.Restart(); err != nil {
		return err
	}
	if file, ok := p.store.locate(p.name); ok {
		if _, err := file.copyTo(p); !isBadGzip(err) {
			return err
		}
	}
	return nil
}

func (p *Partial) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	_, _ = p.digest.Write(data[:n])
	return n, err
}

// ReadAt reads back what has been written.
func (p *Partial) ReadAt(buffer []byte, offset int64) (int, error) {
	return p.file.ReadAt(buffer, offset)
}

// Close leaves the partial file for a later run, unless it was committed or discarded.
func (p *Partial) Close() { _ = p.file.Close() }

// Discard removes the partial file.
func (p *Partial) Discard() error {
	p.Close()
	return os.Remove(p.file.Name())
}

// Commit puts the content under its name. An archived file that it does not
// begin with is kept as an earlier version, and Commit reports that.
func (p *Partial) Commit(modTime int64, fresh bool) (keptVersion bool, err error) {
	s, target := p.store, p.store.path(p.name)
	old, found := s.locate(p.name)
	superseded := found && p.extends && (old.gzipped || old.Size() <= p.old.Size)
	// What replaces a copy must be on the disk first. A new file need not wait
	// for that: if a power cut takes it, the next run fetches it again.
	if superseded {
		err = p.file.Sync()
	}
	if err := cmp.Or(err, p.file.Close(), setModTime(p.file.Name(), modTime)); err != nil {
		return false, err
	}
	keptVersion = found && !superseded
	if keptVersion {
		err = s.keepAsVersion(p.name, old)
	}
	if err == nil && (!superseded || old.gzipped) {
		err = s.clear(target)
	}
	// A kill must leave the file without an entry, which the next run mends, and not with a wrong one.
	if err := cmp.Or(err, s.index.forget(p.name)); err != nil {
		return false, err
	}
	if !superseded || !old.gzipped {
		err = files.RenameUnflushed(p.file.Name(), target)
	} else {
		err = files.Rename(p.file.Name(), target)
		if err == nil {
			err = os.Remove(old.path) // only once the rename is sure to last
		}
	}
	if err != nil {
		return false, err
	}
	return keptVersion, s.index.set(p.name, Entry{Hash: p.Hash(), Size: p.size, ModTime: modTime, Fresh: fresh})
}
