package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// MoveResult is what a Move did.
type MoveResult struct {
	From  string `json:"from"` // equal to Dir if the archive was there already
	Dir   string `json:"dir"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"` // that they had at their sources
}

// moveState lets a move that was interrupted be finished.
type moveState struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Copied bool   `json:"copied"` // To has everything that From has
}

func (m *moveState) hasArrivedIn(dir string) bool { return m != nil && m.Copied && m.To == dir }

func (m *moveState) unfinished() hint.Notice {
	return hint.Notice{
		Message: "a move of the archive was interrupted, and has left a second copy of some files",
		Next:    "run `hubsync archive move " + m.To + "`",
	}
}

// Move puts the archive in dir, an absolute path, and names that in the local config. The archive is whole
// wherever the config points: it is copied, the config is changed, and only then is the old one removed.
// If the archive is in dir already, as after a new clone or a restore, only the config changes.
func Move(ctx context.Context, h *hub.Hub, dir string) (MoveResult, error) {
	to, err := resolve(h, dir)
	if err != nil {
		return MoveResult{}, err
	}
	a, err := openArchive(ctx, h)
	if gone, ok := errors.AsType[*goneError](err); ok && gone.liesIn(to) {
		a, err = &localArchive{hub: h, dir: to, known: gone.record}, nil
	}
	if err != nil {
		return MoveResult{}, err
	}
	if !files.Exists(a.dir) && (isEmpty(to) || files.Exists(filepath.Join(to, store.Bookkeeping))) {
		a.dir = to // there is nothing to move
	}
	result := MoveResult{From: a.dir, Dir: to}
	move := a.known.Move
	if a.dir == to {
		err = a.pointConfigAt(ctx, dir)
	} else {
		move = &moveState{From: a.dir, To: to}
		err = a.copyTo(ctx, move, dir)
	}
	if err != nil {
		return result, err
	}
	if move.hasArrivedIn(to) {
		result.From = move.From
		if err := removeArchive(move.From); err != nil {
			return result, hint.With(fmt.Errorf("the archive has moved, but the old one remains: %w", err),
				"delete %s, then run the command again", move.From)
		}
	}
	if err := a.update(ctx, func(r *record) { r.Move = nil }); err != nil {
		return result, err
	}
	return result, a.eachStore(ctx, nil, true, func(_ string, s *store.Store) error {
		result.Files += s.Recorded().Files
		result.Bytes += s.Recorded().Bytes
		return nil
	})
}

// copyTo locks the old archive until the config names the new one.
func (a *localArchive) copyTo(ctx context.Context, move *moveState, setting string) error {
	resumed := a.known.Move != nil && a.known.Move.To == move.To
	switch {
	case contains(move.From, move.To) || contains(move.To, move.From):
		return hint.With(fmt.Errorf("%s overlaps the archive, %s", move.To, move.From), "name a folder outside it")
	case a.known.Move.hasArrivedIn(a.dir):
		return errorOf(new(a.known.Move.unfinished()))
	case !resumed && !isEmpty(move.To):
		return hint.With(fmt.Errorf("%s is not an empty folder", move.To), "name a new or empty folder")
	}
	unlock, err := claim(ctx, a.hub, move.From, files.Lock)
	if err != nil {
		return err
	}
	defer unlock()
	if err := a.update(ctx, func(r *record) { r.Move = move }); err != nil {
		return err
	}
	if err := copyArchive(ctx, move.From, move.To); err != nil {
		return hint.With(fmt.Errorf("copy the archive to %s: %w", move.To, err),
			"the archive is unchanged; check that disk's space and permissions, then run the command again")
	}
	move.Copied = true
	if err := a.update(ctx, func(r *record) { r.Move = move }); err != nil {
		return err
	}
	a.known.Dir, a.dir = move.From, move.To
	return a.pointConfigAt(ctx, setting)
}

// pointConfigAt makes the config and the record name the archive's folder.
func (a *localArchive) pointConfigAt(ctx context.Context, setting string) error {
	h := a.hub
	file := h.MainPath(hub.LocalConfigFile)
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		content, err = text.SetYAML(content, []string{"archive", "dir"}, filepath.ToSlash(setting))
	}
	if err == nil {
		err = cmp.Or(h.ForwardArchive(setting), files.Write(file, content, 0o600))
	}
	if err != nil {
		return hint.With(fmt.Errorf("set archive.dir in %s: %w", hub.LocalConfigFile, err),
			"correct that file, then run the command again")
	}
	h.Config.Archive.Dir = filepath.ToSlash(setting)
	if files.Exists(a.dir) {
		err = guardFolder(ctx, h, a.dir)
	}
	return cmp.Or(a.update(ctx, func(*record) {}), cannotWrite(err))
}
