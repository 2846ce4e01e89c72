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
func (u *updater) checkWayIsClear(ctx context.Context) error {
	if len(u.forGit)+len(u.guarded) == 0 {
		return nil
	}
	// Each of the two has to read the whole index.
	var unmerged []string
	var listing errgroup.Group
	listing.Go(func() (err error) {
		unmerged, err = u.worktree.Unmerged(ctx)
		return err
	})
	index, err := u.worktree.Index(ctx, slices.Concat(u.forGit, u.guarded))
	if err := cmp.Or(err, listing.Wait()); err != nil {
		return err
	}
	working, err := u.workingVersions(ctx, index)
	if err != nil {
		return err
	}
	obstacles := slices.DeleteFunc(slices.Clone(u.guarded),
		func(path string) bool { return u.isFromRemote(path, index[path]) })
	for _, path := range u.forGit {
		change := u.changes[path]
		current, free := u.currentVersion(change, index[path], working)
		if !free && u.isFromRemote(path, index[path]) && u.wasCutShort(path) {
			u.cutShort = append(u.cutShort, path)
			current, free = objects.Entry{}, true
		}
		if !free && change.From != change.To {
			obstacles = append(obstacles, path)
		}
		if free && current != change.To {
			u.outdated[path] = current
		}
		if free && current.Hash != index[path].Hash {
			u.index[path] = current
		}
	}
	if len(obstacles) > 0 {
		return hint.With(fmt.Errorf("your own changes or files are in the way of %s", text.List(obstacles, 20)),
			"commit, stash or move them, then run `hubsync push` or `hubsync pull`")
	}
	return u.checkNothingUnmerged(unmerged)
}

// checkNothingUnmerged finds a conflict without a merge in progress, as from git stash pop.
// Git updates no file beside one.
func (u *updater) checkNothingUnmerged(unmerged []string) error {
	for _, path := range unmerged {
		if _, resolved := u.index[path]; !resolved && len(u.outdated) > 0 {
			return hint.With(fmt.Errorf("%s has an unresolved conflict", path), "resolve it, then run `hubsync pull`")
		}
	}
	return nil
}

// currentVersion returns the version that a path is at, if nothing of the user's is in it.
func (u *updater) currentVersion(
	change objects.Change, staged worktree.IndexEntry, working map[string]objects.Hash,
) (current objects.Entry, free bool) {
	onDisk, known := working[change.Path]
	switch {
	case !u.isFromRemote(change.Path, staged):
		return current, false
	case staged.Hash == change.To.Hash && staged.Hash != change.From.Hash:
		// An interrupted update got this far. Whatever is on disk is an edit of the new version.
		return change.To, true
	case !known:
		return current, false
	case onDisk == change.From.Hash && staged.Hash == change.From.Hash:
		return change.From, true
	case onDisk == change.To.Hash:
		return change.To, true
	case u.remoteHad(change.Path, onDisk) && (onDisk == staged.Hash || u.mayHaveWritten(change.Path)):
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
func (u *updater) mayHaveWritten(path string) bool {
	return hub.Within(path, hub.QueueDir) || u.unfinished[path] != ""
}

func (u *updater) remoteHad(path string, blob objects.Hash) bool {
	return blob == u.changes[path].From.Hash || blob == u.changes[path].To.Hash ||
		slices.ContainsFunc(u.steps[path], func(st step) bool { return st.after == blob })
}

func (u *updater) isFromRemote(path string, staged worktree.IndexEntry) bool {
	return !staged.Unmerged && u.remoteHad(path, staged.Hash)
}

// workingVersions returns what is on disk for git's paths, zero if nothing.
// It leaves out those where something foreign is.
func (u *updater) workingVersions(
	ctx context.Context, index map[string]worktree.IndexEntry,
) (map[string]objects.Hash, error) {
	versions := map[string]objects.Hash{}
	var regular []string
	for _, path := range u.forGit {
		change := u.changes[path]
		above := u.worktree.NonFolderAbove(path)
		info, err := os.Lstat(u.hub.Path(path))
		switch {
		case above != "":
			if u.isLeaving(above) {
				versions[path] = objects.Hash{}
			}
		case change.From.IsSubmodule() && (err != nil || info.IsDir()) && !change.To.IsFile(),
			errors.Is(err, fs.ErrNotExist) && index[path].Skipped:
			versions[path] = index[path].Hash
		case errors.Is(err, fs.ErrNotExist), u.isOtherSpelling(path, info):
			versions[path] = objects.Hash{}
		case err != nil:
			return nil, err
		case info.IsDir():
			if !change.To.Exists() || change.To.IsSubmodule() || u.holdsOnlyLeaving(path) {
				versions[path] = objects.Hash{}
			}
		case info.Mode()&fs.ModeSymlink != 0:
			if target, err := os.Readlink(u.hub.Path(path)); err == nil {
				versions[path] = objects.Sum([]byte(filepath.ToSlash(target)))
			}
		case !info.Mode().IsRegular():
		case change.From.IsFile() && objects.SumFile(u.hub.Path(path)) == change.From.Hash:
			versions[path] = change.From.Hash
		default:
			regular = append(regular, path)
		}
	}
	hashes, err := u.worktree.Hash(ctx, regular)
	for path, hash := range hashes {
		versions[path] = hash
		if hash != u.changes[path].From.Hash {
			// git leaves line ends alone in a file that was committed with CRLF.
			if raw := objects.SumFile(u.hub.Path(path)); !raw.IsZero() && u.remoteHad(path, raw) {
				versions[path] = raw
			}
		}
	}
	return versions, err
}

// isOtherSpelling reports whether what is at a new path is a leaving file, on a disk that ignores case.
func (u *updater) isOtherSpelling(path string, found fs.FileInfo) bool {
	return !u.changes[path].From.Exists() &&
		slices.ContainsFunc(u.spellings[strings.ToLower(path)], func(other string) bool {
			info, err := os.Lstat(u.hub.Path(other))
			return err == nil && u.isLeaving(other) && os.SameFile(info, found)
		})
}

// isLeaving reports whether path is a tracked file that the tip no longer has.
func (u *updater) isLeaving(path string) bool {
	change := u.changes[path]
	return change.From.Exists() && !change.To.Exists()
}

func (u *updater) holdsOnlyLeaving(folder string) bool {
	return filepath.WalkDir(u.hub.Path(folder), func(name string, entry fs.DirEntry, err error) error {
		path := filepath.ToSlash(strings.TrimPrefix(name, u.hub.Root+string(filepath.Separator)))
		if err == nil && !entry.IsDir() && !u.isLeaving(path) {
			err = fs.ErrExist
		}
		return err
	}) == nil
}
