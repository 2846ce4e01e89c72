package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/hub/records"
)

// This file replaces files that other programs append to without a lock.
//
// A writer that opened a file before it was replaced goes on writing to the old one. So the old file is kept under
// another name, and whatever grows past the length that was merged is carried over, by this run or a later one.

// ErrChanged means that a file was created or rewritten after it was read. Nothing of it was lost.
var ErrChanged = errors.New("it changed while hubsync was merging it")

// Swapper replaces files below Root, and keeps the old ones in Dir. One process may use it at a time.
type Swapper struct {
	Root, Dir string
	Now       func() time.Time
}

// Edit is the replacement of one file.
type Edit struct {
	Path    string // below the root, with forward slashes
	Existed bool
	Seen    []byte // the content that was merged
	Content []byte
	Perm    fs.FileMode
	Remove  bool
	// Original means that the old file holds text that exists nowhere else, which is kept for longer.
	Original bool
}

// Apply makes the edits, each whole or not at all.
func (s Swapper) Apply(edits []Edit) error {
	if len(edits) == 0 {
		return nil
	}
	kept, err := s.load()
	if err != nil {
		return err
	}
	if err := files.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	files.Share(s.Dir)
	// The notes are saved before the swaps, so that a crash loses none. After a crash,
	// a staged file that is still there shows that its swap did not happen.
	notes, known := make([]note, len(edits)), len(kept)
	for i, edit := range edits {
		notes[i] = s.newNote(edit)
		if err := s.stage(notes[i], edit); err != nil {
			return fmt.Errorf("write %s: %w", edit.Path, err)
		}
		if edit.Existed {
			kept = append(kept, notes[i])
		}
	}
	if len(kept) > known {
		if err := s.save(kept); err != nil {
			return err
		}
	}
	for i, edit := range edits {
		if err := s.swap(notes[i], edit); err != nil {
			return errors.Join(fmt.Errorf("write %s: %w", edit.Path, err), s.carryOver(kept))
		}
	}
	return s.carryOver(kept)
}

func (s Swapper) newNote(edit Edit) note {
	now, base := s.Now().UTC(), path.Base(edit.Path)
	return note{
		Path: edit.Path,
		Name: fmt.Sprintf("%s-%s-%s", now.Format("20060102T150405"), records.NewID()[:8],
			strings.ToValidUTF8(base[max(0, len(base)-100):], "")),
		Length:   int64(len(edit.Seen)),
		MidLine:  endsMidLine(edit.Seen),
		Active:   now,
		Original: edit.Original,
	}
}

func (s Swapper) live(n note) string   { return filepath.Join(s.Root, filepath.FromSlash(n.Path)) }
func (s Swapper) old(n note) string    { return filepath.Join(s.Dir, n.Name) }
func (s Swapper) staged(n note) string { return s.old(n) + files.TempSuffix }

func (s Swapper) stage(n note, edit Edit) error {
	if edit.Remove {
		return nil
	}
	file, err := os.OpenFile(s.staged(n), os.O_WRONLY|os.O_CREATE|os.O_EXCL, edit.Perm)
	if err != nil {
		return err
	}
	_, err = file.Write(edit.Content)
	if err == nil && edit.Existed {
		// The umask must not narrow a file that other users append to.
		_ = file.Chmod(edit.Perm)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (s Swapper) swap(n note, edit Edit) error {
	if !edit.Existed {
		return s.create(n, edit)
	}
	current, err := files.ReadPath(s.live(n), objects.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.HasPrefix(current, edit.Seen) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	if edit.Remove && os.Rename(s.live(n), s.old(n)) == nil {
		return nil
	}
	if edit.Remove || os.Link(s.live(n), s.old(n)) != nil {
		return s.swapByCopying(n, edit)
	}
	return files.Rename(s.staged(n), s.live(n))
}

func (s Swapper) create(n note, edit Edit) error {
	if err := files.MkdirAll(filepath.Dir(s.live(n)), 0o755); err != nil {
		return err
	}
	// Unlike a rename, a link fails if a writer has just created the file.
	if os.Link(s.staged(n), s.live(n)) != nil {
		if _, err := os.Lstat(s.live(n)); err == nil {
			return ErrChanged
		}
		if err := files.Write(s.live(n), edit.Content, edit.Perm&^0o022); err != nil {
			return err
		}
	}
	return os.Remove(s.staged(n))
}

// swapByCopying serves where the store cannot link to the working tree. It
// saves what is appended until just after the swap, but not later.
func (s Swapper) swapByCopying(n note, edit Edit) error {
	replace := func() error { return os.Remove(s.live(n)) }
	if !edit.Remove {
		replace = func() error { return files.Write(s.live(n), edit.Content, edit.Perm) }
	}
	old, err := readAcross(s.live(n), replace)
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.old(n), old, 0o600); err != nil || edit.Remove {
		return err
	}
	return os.Remove(s.staged(n))
}

// readAcross returns the last content of a file that replace does away with.
func readAcross(name string, replace func() error) ([]byte, error) {
	if runtime.GOOS == "windows" {
		// Windows replaces no file that is open, be it here or in a writer.
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return content, replace()
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := replace(); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

func endsMidLine(content []byte) bool { return len(content) > 0 && content[len(content)-1] != '\n' }
