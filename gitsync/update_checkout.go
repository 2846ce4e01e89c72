package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
)

const (
	checkoutFile    = "checkout.json"
	checkoutVersion = 1
)

// unfinishedCheckout holds the blob for each path that git was asked to check out, until HEAD has moved.
// Git removes a file before it writes the new one, so without this a failure would look like the user's edit.
type unfinishedCheckout struct {
	Head  string            `json:"head"` // where it started
	Blobs map[string]string `json:"blobs"`
}

func (u *updater) readUnfinished() (map[string]string, error) {
	last, err := files.Load[unfinishedCheckout](u.hub.Private(checkoutFile), checkoutVersion)
	if last.Head != u.at.head.String() || last.Blobs == nil {
		return map[string]string{}, err
	}
	return last.Blobs, err
}

// abandonCheckout takes back the files of an interrupted checkout that can no longer be finished,
// because HEAD has moved since. They would pass for the user's work, and stop `git pull`.
func (s *Syncer) abandonCheckout(ctx context.Context) error {
	note := s.hub.Private(checkoutFile)
	last, err := files.Load[unfinishedCheckout](note, checkoutVersion)
	if err != nil || len(last.Blobs) == 0 {
		return err
	}
	// This is checked before the lock too, so that hubsync never takes it in the middle of the user's rebase.
	if due, err := s.mayAbandon(ctx, last); !due {
		return err
	}
	index, err := s.draftIndex(ctx)
	if err != nil {
		return err
	}
	defer index.release()
	if due, err := s.mayAbandon(ctx, last); !due {
		return err
	}
	written, err := s.stillAsWritten(ctx, last)
	if err != nil {
		return err
	}
	staged, err := s.worktree.Index(ctx, written)
	if err != nil {
		return err
	}
	for _, path := range written {
		switch entry := staged[path]; {
		case entry.Unmerged, entry.Hash.String() == last.Blobs[path]:
			// The user has staged it or is merging it, so it stays.
		case entry.Hash.IsZero():
			err = errors.Join(err, os.Remove(s.hub.Path(path)))
		default:
			err = errors.Join(err, index.run(ctx, "", "checkout-index", "--force", "--", path))
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(note)
}

// mayAbandon reports whether HEAD has left where a checkout started, and no command of the user's is paused.
func (s *Syncer) mayAbandon(ctx context.Context, last unfinishedCheckout) (bool, error) {
	head, err := s.objects.Resolve("HEAD")
	if err != nil || last.Head == head.String() {
		return false, err
	}
	state, err := s.repo.State(ctx)
	return err == nil && state.Paused == "", err
}

// stillAsWritten returns the paths of a checkout whose files are there, and have not been edited since.
func (s *Syncer) stillAsWritten(ctx context.Context, last unfinishedCheckout) ([]string, error) {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(last.Blobs)), func(path string) bool {
		info, err := os.Lstat(s.hub.Path(path))
		return err != nil || !info.Mode().IsRegular() || s.worktree.NonFolderAbove(path) != ""
	})
	hashes, err := s.worktree.Hash(ctx, paths)
	return slices.DeleteFunc(paths, func(path string) bool { return hashes[path].String() != last.Blobs[path] }), err
}

// wasCutShort reports whether an earlier checkout left a path missing, or with only the start of its content.
func (u *updater) wasCutShort(path string) bool {
	blob, begun := u.unfinished[path]
	if !begun {
		return false
	}
	file, err := u.worktree.Read(path)
	if err != nil || !file.Exists {
		return err == nil
	}
	whole, err := u.objects.Blob(plumbing.NewHash(blob))
	return err == nil && len(file.Content) < len(whole) && bytes.HasPrefix(whole, file.Content)
}

// beginCheckOut notes what git is about to write.
func (u *updater) beginCheckOut() error {
	if len(u.outdated) == 0 {
		return nil
	}
	for path := range u.outdated {
		if wanted := u.changes[path].To; wanted.IsFile() || !wanted.Exists() {
			u.unfinished[path] = wanted.Hash.String()
		}
	}
	if err := u.makeTrees(); err != nil {
		return err
	}
	return files.Save(u.hub.Private(checkoutFile), checkoutVersion, unfinishedCheckout{u.at.head.String(), u.unfinished})
}

// checkOut has git update the outdated files and their index entries.
func (u *updater) checkOut(ctx context.Context, index *lockedIndex) error {
	if len(u.outdated) == 0 {
		return nil
	}
	for _, path := range u.cutShort {
		if err := os.Remove(u.hub.Path(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := readTree(ctx, index, u.from, u.to); err != nil {
		return hint.With(fmt.Errorf("git could not check out the new files: %w", err),
			"remove the cause, then run `hubsync pull`, which finishes the checkout")
	}
	return nil
}

// undoCheckOut gives the files that git has updated their earlier content.
func (u *updater) undoCheckOut(ctx context.Context, index *lockedIndex) error {
	if len(u.outdated) == 0 {
		return nil
	}
	if err := readTree(ctx, index, u.to, u.from); err != nil {
		return err
	}
	return os.Remove(u.hub.Private(checkoutFile))
}

func (u *updater) makeTrees() error {
	wanted := map[string]objects.Entry{}
	for path := range u.outdated {
		wanted[path] = u.changes[path].To
	}
	// git keeps whatever neither tree has, so trees of just these paths spare it a walk
	// through all others. A sparse index stands for whole folders, and needs whole trees.
	var rest objects.Hash
	if u.worktree.IsSparse() {
		rest = u.at.tip
	}
	from, fromErr := u.objects.Edit(rest, u.outdated)
	to, toErr := u.objects.Edit(rest, wanted)
	u.from, u.to = from, to
	return errors.Join(fromErr, toErr)
}

func readTree(ctx context.Context, index *lockedIndex, from, to objects.Hash) error {
	args := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", from.String(), to.String()}
	err := index.run(ctx, "", args...)
	if failure, failed := errors.AsType[*git.Error](err); !failed || !strings.Contains(failure.Stderr, "not uptodate") {
		return err
	}
	// git takes a file that was merely touched for an edited one, until the index is refreshed.
	if err := index.run(ctx, "", "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return err
	}
	return index.run(ctx, "", args...)
}
