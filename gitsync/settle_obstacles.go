package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sync/errgroup"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// checkWayIsClear fails if git would have to touch the user's work to update its
// paths. git would refuse too, but only after the state was written, and it
// overwrites ignored files.
func (t *settler) checkWayIsClear(ctx context.Context) error {
	if len(t.forGit)+len(t.guarded) == 0 {
		return nil
	}
	// Each of the two has to read the whole index.
	var unmerged []string
	var listing errgroup.Group
	listing.Go(func() (err error) {
		unmerged, err = t.worktree.Unmerged(ctx)
		return err
	})
	index, err := t.worktree.Index(ctx, slices.Concat(t.forGit, t.guarded))
	if err := cmp.Or(err, listing.Wait()); err != nil {
		return err
	}
	working, err := t.workingVersions(ctx, index)
	if err != nil {
		return err
	}
	obstacles := slices.DeleteFunc(slices.Clone(t.guarded),
		func(path string) bool { return t.isFromRemote(path, index[path]) })
	for _, path := range t.forGit {
		change := t.changes[path]
		current, free := t.currentVersion(change, index[path], working)
		if !free && t.isFromRemote(path, index[path]) && t.wasCutShort(path) {
			t.cutShort = append(t.cutShort, path)
			current, free = objects.Entry{}, true
		}
		if !free && change.From != change.To {
			obstacles = append(obstacles, path)
		}
		if free && current != change.To {
			t.outdated[path] = current
		}
		if free && current.Hash != index[path].Hash {
			t.index[path] = current
		}
	}
	if len(obstacles) > 0 {
		return hint.With(fmt.Errorf("your own changes or files are in the way of %s", text.List(obstacles, 20)),
			"commit, stash or move them, then run `hubsync push` or `hubsync pull`")
	}
	return t.checkNothingUnmerged(unmerged)
}

// checkNothingUnmerged finds a conflict without a merge in progress, as from git stash pop.
// Git updates no file beside one.
func (t *settler) checkNothingUnmerged(unmerged []string) error {
	for _, path := range unmerged {
		if _, resolved := t.index[path]; !resolved && len(t.outdated) > 0 {
			return hint.With(fmt.Errorf("%s has an unresolved conflict", path), "resolve it, then run `hubsync pull`")
		}
	}
	return nil
}

// currentVersion returns the version that a path is at, if nothing of the user's is in it.
func (t *settler) currentVersion(
	change objects.Change, staged worktree.IndexEntry, working map[string]objects.Hash,
) (current objects.Entry, free bool) {
	onDisk, known := working[change.Path]
	switch {
	case !t.isFromRemote(change.Path, staged):
		return current, false
	case staged.Hash == change.To.Hash && staged.Hash != change.From.Hash:
		// An interrupted settle got this far. Whatever is on disk is an edit of the new version.
		return change.To, true
	case !known:
		return current, false
	case onDisk == change.From.Hash && staged.Hash == change.From.Hash:
		return change.From, true
	case onDisk == change.To.Hash:
		return change.To, true
	case t.remoteHad(change.Path, onDisk) && (onDisk == staged.Hash || t.mayHaveWritten(change.Path)):
		if onDisk.IsZero() {
			return objects.Entry{}, true
		}
		current = change.To
		if !current.Exists() {
			current.Mode = filemode.Regular
		}
		current.Hash = onDisk
		return current, true
	}
	return current, false
}

// mayHaveWritten reports whether hubsync can have put an earlier version of the remote's at path:
// wrk writes what it publishes into the working tree, and a checkout may have been interrupted.
func (t *settler) mayHaveWritten(path string) bool {
	return hub.Within(path, hub.QueueDir) || t.unfinished[path] != ""
}

func (t *settler) remoteHad(path string, blob objects.Hash) bool {
	return blob == t.changes[path].From.Hash || blob == t.changes[path].To.Hash ||
		slices.ContainsFunc(t.steps[path], func(st step) bool { return st.after == blob })
}

func (t *settler) isFromRemote(path string, staged worktree.IndexEntry) bool {
	return !staged.Unmerged && t.remoteHad(path, staged.Hash)
}

// workingVersions returns what is on disk for git's paths, zero if nothing.
// It leaves out those where something foreign is.
func (t *settler) workingVersions(
	ctx context.Context, index map[string]worktree.IndexEntry,
) (map[string]objects.Hash, error) {
	versions := map[string]objects.Hash{}
	var regular []string
	for _, path := range t.forGit {
		change := t.changes[path]
		above := t.worktree.NonFolderAbove(path)
		info, err := os.Lstat(t.hub.Path(path))
		switch {
		case above != "":
			if t.isLeaving(above) {
				versions[path] = objects.Hash{}
			}
		case change.From.IsSubmodule() && (err != nil || info.IsDir()) && !change.To.IsFile(),
			errors.Is(err, fs.ErrNotExist) && index[path].Skipped:
			versions[path] = index[path].Hash
		case errors.Is(err, fs.ErrNotExist), t.isOtherSpelling(path, info):
			versions[path] = objects.Hash{}
		case err != nil:
			return nil, err
		case info.IsDir():
			if !change.To.Exists() || change.To.IsSubmodule() || t.holdsOnlyLeaving(path) {
				versions[path] = objects.Hash{}
			}
		case info.Mode()&fs.ModeSymlink != 0:
			if target, err := os.Readlink(t.hub.Path(path)); err == nil {
				versions[path] = objects.Sum([]byte(filepath.ToSlash(target)))
			}
		case !info.Mode().IsRegular():
		case change.From.IsFile() && objects.SumFile(t.hub.Path(path)) == change.From.Hash:
			versions[path] = change.From.Hash
		default:
			regular = append(regular, path)
		}
	}
	hashes, err := t.worktree.Hash(ctx, regular)
	for path, hash := range hashes {
		versions[path] = hash
		if hash != t.changes[path].From.Hash {
			// git leaves line ends alone in a file that was committed with CRLF.
			if raw := objects.SumFile(t.hub.Path(path)); !raw.IsZero() && t.remoteHad(path, raw) {
				versions[path] = raw
			}
		}
	}
	return versions, err
}

// isOtherSpelling reports whether what is at a new path is a leaving file, on a disk that ignores case.
func (t *settler) isOtherSpelling(path string, found fs.FileInfo) bool {
	return !t.changes[path].From.Exists() &&
		slices.ContainsFunc(t.spellings[strings.ToLower(path)], func(other string) bool {
			info, err := os.Lstat(t.hub.Path(other))
			return err == nil && t.isLeaving(other) && os.SameFile(info, found)
		})
}

// isLeaving reports whether path is a tracked file that the tip no longer has.
func (t *settler) isLeaving(path string) bool {
	change := t.changes[path]
	return change.From.Exists() && !change.To.Exists()
}

func (t *settler) holdsOnlyLeaving(folder string) bool {
	return filepath.WalkDir(t.hub.Path(folder), func(name string, entry fs.DirEntry, err error) error {
		path := filepath.ToSlash(strings.TrimPrefix(name, t.hub.Root+string(filepath.Separator)))
		if err == nil && !entry.IsDir() && !t.isLeaving(path) {
			err = fs.ErrExist
		}
		return err
	}) == nil
}
