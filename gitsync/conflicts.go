package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

const (
	conflictsVersion = 1
	maxConflicts     = 200
	maxConflictBytes = 256 << 20
)

// Conflict is a local version of a state file that lost to the remote's.
type Conflict struct {
	ID   string    `json:"id"`
	Path string    `json:"path"`
	Time time.Time `json:"time"`
	Size int       `json:"size"`
}

func conflictsIndex(h *hub.Hub) string { return h.Private("conflicts", "index.json") }

func (c Conflict) file(h *hub.Hub) string { return h.Private("conflicts", c.ID) }

// Conflicts lists the kept versions, newest first.
func Conflicts(h *hub.Hub) ([]Conflict, error) {
	kept, err := files.Load[[]Conflict](conflictsIndex(h), conflictsVersion)
	return append([]Conflict{}, kept...), err
}

// ReadConflict returns the kept version with the id, or the newest one of the path.
func ReadConflict(h *hub.Hub, pathOrID string) (Conflict, []byte, error) {
	kept, err := Conflicts(h)
	if err != nil {
		return Conflict{}, nil, err
	}
	i := slices.IndexFunc(kept, func(c Conflict) bool { return c.Path == pathOrID || c.ID == pathOrID })
	if i < 0 {
		return Conflict{}, nil, hint.With(fmt.Errorf("no version of %s is kept", pathOrID),
			"run `hubsync conflicts` for those that are")
	}
	content, err := os.ReadFile(kept[i].file(h))
	return kept[i], content, err
}

// RestoreConflict puts a kept version back into the working tree, as a change for the next push.
// If the file has uncommitted changes, that version is kept in its turn.
func RestoreConflict(ctx context.Context, h *hub.Hub, pathOrID string) (Conflict, error) {
	unlock, err := lockRepository(ctx, h)
	if err != nil {
		return Conflict{}, err
	}
	defer unlock()
	conflict, content, err := ReadConflict(h, pathOrID)
	if err != nil {
		return conflict, err
	}
	current, err := (&worktree.Tree{Hub: h}).Read(conflict.Path)
	if err != nil {
		return conflict, hint.With(fmt.Errorf("restore %s: %w", conflict.Path, err), "move it out of the way")
	}
	committed, _, err := repoOf(h).FileAt(ctx, "HEAD", conflict.Path)
	if err != nil {
		return conflict, err
	}
	if current.Exists && !bytes.Equal(text.Clean(current.Content), text.Clean(committed)) {
		if err := keepConflicts(h, []merged{{path: conflict.Path, lost: version{true, current.Content}}}); err != nil {
			return conflict, err
		}
	}
	edit := worktree.Edit{
		Path:    conflict.Path,
		Existed: current.Exists,
		Seen:    current.Content,
		Content: content,
		Perm:    permissions(current, objects.Change{}),
	}
	if err := swapStore(h).Apply([]worktree.Edit{edit}); err != nil {
		return conflict, err
	}
	kept, err := Conflicts(h)
	if err != nil {
		return conflict, err
	}
	return conflict, saveConflicts(h, slices.DeleteFunc(kept, func(c Conflict) bool { return c.ID == conflict.ID }),
		conflict)
}

// keepConflicts stores the versions that lost, each once however often it loses.
func keepConflicts(h *hub.Hub, list []merged) error {
	for _, m := range list {
		if !m.lost.exists {
			continue
		}
		kept, err := Conflicts(h)
		if err != nil {
			return err
		}
		id := objects.Sum(append([]byte(m.path+"\x00"), m.lost.content...)).String()[:12]
		if slices.ContainsFunc(kept, func(c Conflict) bool { return c.ID == id }) {
			continue
		}
		conflict := Conflict{ID: id, Path: m.path, Time: h.Now().UTC().Truncate(time.Second), Size: len(m.lost.content)}
		if err := files.Write(conflict.file(h), m.lost.content, 0o600); err != nil {
			return err
		}
		kept = slices.Insert(kept, 0, conflict)
		count, size := 0, 0
		for ; count < min(len(kept), maxConflicts) && size < maxConflictBytes; count++ {
			size += kept[count].Size
		}
		if err := saveConflicts(h, kept[:count], kept[count:]...); err != nil {
			return err
		}
	}
	return nil
}

func saveConflicts(h *hub.Hub, kept []Conflict, dropped ...Conflict) error {
	if err := files.Save(conflictsIndex(h), conflictsVersion, kept); err != nil {
		return err
	}
	for _, conflict := range dropped {
		if err := os.Remove(conflict.file(h)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
