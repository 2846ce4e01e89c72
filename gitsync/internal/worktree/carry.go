package worktree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hubsync/internal/base/files"
)

const (
	notesFile    = "index.json"
	notesVersion = 1
)

// note describes one old file.
type note struct {
	Path     string    `json:"path"`
	Name     string    `json:"name"`
	Length   int64     `json:"length"`             // how much of it is accounted for
	MidLine  bool      `json:"mid_line,omitempty"` // that length ends within a line
	Active   time.Time `json:"active"`             // when it was replaced, or last grew
	Original bool      `json:"original,omitempty"`
	Moved    bool      `json:"moved,omitempty"` // it lies in the working tree, in a movedFolder
	// CarryingAt is the length that the live file had when a carry began that is not known to have ended.
	CarryingAt *int64 `json:"carrying_at,omitempty"`
}

// allowance bounds one class of old files.
type allowance struct {
	age   time.Duration
	files int
	bytes int64
}

const day = 24 * time.Hour

func (s Swapper) load() ([]note, error) {
	return files.Load[[]note](filepath.Join(s.Dir, notesFile), notesVersion)
}

func (s Swapper) save(kept []note) error {
	return files.Save(filepath.Join(s.Dir, notesFile), notesVersion, kept)
}

// CarryOver appends to the live files what was written to the old ones, and
// then forgets the old files that are past their allowance.
func (s Swapper) CarryOver() error {
	kept, err := s.load()
	if err != nil {
		return err
	}
	if err := s.carryOver(kept); err != nil {
		return err
	}
	return s.prune(kept)
}

// wasSwapped reports whether the swap that n announced took place, and the size of the old file.
func (s Swapper) wasSwapped(n note) (size int64, swapped bool) {
	info, err := os.Stat(s.old(n))
	if err != nil {
		return 0, false
	}
	if info.Size() > n.Length {
		if _, err := os.Lstat(s.staged(n)); err == nil {
			return 0, false
		}
	}
	return info.Size(), true
}

func (s Swapper) carryOver(kept []note) error {
	for i, n := range kept {
		if n.Moved && files.Exists(s.staged(n)) && files.Exists(s.old(n)) {
			if err := s.finishMove(n); err != nil {
				return fmt.Errorf("write %s: %w", n.Path, err)
			}
		}
		if size, swapped := s.wasSwapped(n); swapped && size > n.Length {
			if err := s.carry(&kept[i], func() error { return s.save(kept) }); err != nil {
				return fmt.Errorf("carry over lines to %s: %w", n.Path, err)
			}
		}
	}
	return nil
}

func (s Swapper) carry(n *note, save func() error) error {
	old, err := os.ReadFile(s.old(*n))
	if err != nil {
		return err
	}
	grown := old[min(n.Length, int64(len(old))):]
	if end := bytes.LastIndexByte(grown, '\n') + 1; !json.Valid(grown[end:]) {
		grown = grown[:end]
	}
	if len(grown) == 0 {
		return nil
	}
	live, err := os.ReadFile(s.live(*n))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	missing := grown
	if n.CarryingAt != nil {
		missing = lacking(live[min(*n.CarryingAt, int64(len(live))):], grown)
	} else {
		n.CarryingAt = new(int64(len(live)))
		if err := save(); err != nil {
			return err
		}
	}
	if err := s.appendTo(*n, missing); err != nil {
		return err
	}
	n.Length += int64(len(grown))
	n.MidLine = false
	n.CarryingAt = nil
	n.Active = s.Now().UTC()
	return save()
}

// lacking returns the lines of grown that an interrupted carry did not get into arrived.
func lacking(arrived, grown []byte) (missing []byte) {
	present := map[string]int{}
	for line := range bytes.Lines(arrived) {
		present[string(bytes.TrimSuffix(line, []byte("\n")))]++
	}
	for line := range bytes.Lines(grown) {
		text := string(bytes.TrimSuffix(line, []byte("\n")))
		present[text]--
		if present[text] < 0 {
			missing = append(missing, line...)
		}
	}
	return missing
}

func (s Swapper) appendTo(n note, lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	if !n.MidLine {
		return files.AppendLine(s.live(n), bytes.TrimSuffix(lines, []byte("\n")), 0o644)
	}
	// The live file ends with the first part of the same line.
	return appendFile(s.live(n), lines, 0, 0o644)
}

func (s Swapper) prune(kept []note) error {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	unwanted := map[string]bool{}
	for _, entry := range entries {
		unwanted[filepath.Join(s.Dir, entry.Name())] = entry.Name() != notesFile
	}
	// What is left of each allowance, by whether the file is an original.
	left := map[bool]*allowance{false: {7 * day, 256, 256 << 20}, true: {90 * day, 1000, 512 << 20}}
	slices.SortStableFunc(kept, func(a, b note) int { return a.Active.Compare(b.Active) })
	var remaining []note
	for _, n := range slices.Backward(kept) {
		room := left[n.Original]
		fits := s.Now().Sub(n.Active) < room.age && room.files > 0 && room.bytes > 0
		if !fits || !files.Exists(s.old(n)) || files.Exists(s.staged(n)) {
			unwanted[s.old(n)], unwanted[s.staged(n)] = true, true
			continue
		}
		room.files--
		room.bytes -= n.Length
		unwanted[s.old(n)] = false
		remaining = append(remaining, n)
	}
	// Notes go before files, since a note whose staged file is gone would count as swapped.
	if len(remaining) < len(kept) {
		slices.Reverse(remaining)
		if err := s.save(remaining); err != nil {
			return err
		}
	}
	for path, remove := range unwanted {
		if remove {
			// Windows deletes no link to a file that a writer has open. The sync goes on, and the next one tries again.
			_ = os.RemoveAll(path)
		}
	}
	return nil
}
