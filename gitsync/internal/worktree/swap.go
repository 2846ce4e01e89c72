package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
// That name is a hard link in git's folder. Where none can be made, as on another disk or on FAT, the old file is
// moved to a hidden folder beside it.

// movedFolder holds the old files that were moved. It has git ignore it.
const movedFolder = ".hubsync-replaced"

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
	n := note{
		Path: edit.Path,
		Name: fmt.Sprintf("%s-%s-%s", now.Format("20060102T150405"), records.NewID()[:8],
			strings.ToValidUTF8(base[max(0, len(base)-100):], "")),
		Length:   int64(len(edit.Seen)),
		MidLine:  endsMidLine(edit.Seen),
		Active:   now,
		Original: edit.Original,
	}
	n.Moved = edit.Existed && !s.canLink(n)
	return n
}

func (s Swapper) canLink(n note) bool {
	trial := s.old(n) + ".trial"
	err := os.Link(s.live(n), trial)
	_ = os.Remove(trial) // or else prune does
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func (s Swapper) live(n note) string   { return filepath.Join(s.Root, filepath.FromSlash(n.Path)) }
func (s Swapper) staged(n note) string { return s.old(n) + files.TempSuffix }

func (s Swapper) old(n note) string {
	if n.Moved {
		// The ending keeps scripts that search the state folders from taking it for a file of records.
		return filepath.Join(filepath.Dir(s.live(n)), movedFolder, n.Name+".old")
	}
	return filepath.Join(s.Dir, n.Name)
}

func (s Swapper) stage(n note, edit Edit) error {
	if ignore := filepath.Join(filepath.Dir(s.old(n)), ".gitignore"); n.Moved && !files.Exists(ignore) {
		if err := files.Write(ignore, []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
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
	switch {
	case edit.Remove:
		err = files.Rename(s.live(n), s.old(n))
	case n.Moved:
		if err = files.RenameUnflushed(s.live(n), s.old(n)); err == nil {
			err = s.finishMove(n)
		}
	default:
		if err = os.Link(s.live(n), s.old(n)); err == nil {
			err = files.Rename(s.staged(n), s.live(n))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	}
	return err
}

func (s Swapper) create(n note, edit Edit) error {
	if err := files.MkdirAll(filepath.Dir(s.live(n)), 0o755); err != nil {
		return err
	}
	// Unlike a rename, both ways fail if a writer has just created the file.
	err := os.Link(s.staged(n), s.live(n))
	if err != nil {
		err = appendFile(s.live(n), edit.Content, os.O_EXCL, edit.Perm)
	}
	if errors.Is(err, fs.ErrExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	return os.Remove(s.staged(n))
}

// finishMove puts the staged content where the old file was. It appends, since a writer may have started a new file
// there, and it leaves out what an interrupted run has written already.
func (s Swapper) finishMove(n note) error {
	info, statErr := os.Stat(s.staged(n))
	content, readErr := os.ReadFile(s.staged(n))
	if err := errors.Join(statErr, readErr); err != nil {
		return err
	}
	present, err := os.ReadFile(s.live(n))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	missing, isStart := bytes.CutPrefix(content, present)
	if !isStart {
		missing = lacking(present, content)
	}
	if err := appendFile(s.live(n), missing, 0, info.Mode().Perm()); err != nil {
		return err
	}
	_ = os.Chmod(s.live(n), info.Mode().Perm()) // FAT has no permissions
	return os.Remove(s.staged(n))
}

func appendFile(path string, content []byte, flags int, perm fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|flags, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

func endsMidLine(content []byte) bool { return len(content) > 0 && content[len(content)-1] != '\n' }
