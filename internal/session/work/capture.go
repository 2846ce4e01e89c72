package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
)

// Rules say which of a checkout's files stay where they are, beside ignored files and logins.
type Rules struct {
	// Excludes reports whether the user has excluded a folder. It may be nil.
	Excludes func(dir string) bool
	// Skip is a folder below the checkout's top that is no part of anyone's work, such as a hub's state.
	Skip string
}

func (r Rules) skips(name string) bool { return r.Skip != "" && strings.HasPrefix(name, r.Skip+"/") }

// ErrNoCheckout means that a folder lies in no git repository.
var ErrNoCheckout = errors.New("the folder is in no git checkout")

// capture is one look at a checkout.
type capture struct {
	Work
	rules   Rules
	scratch string
	repo    git.Repo

	gitDir, commonDir, objectFormat string

	isUnpushed   bool
	committed    []string // the files that the unpushed commits add or change
	changes      []change
	onDisk       []file
	changedPaths []string            // also those that stay
	left         map[string][]string // paths, by why they stay
}

// file is a path as it is on the disk.
type file struct {
	path, mode string
	content    []byte
}

// withheld is an error that keeps all of the work on its machine, and is stored in place of it.
type withheld string

func (w withheld) Error() string { return string(w) }

// Capture describes the checkout that dir lies in, and writes its bundle. Call it within Update.
// It only reads the repository, and takes none of its locks.
func (s Store) Capture(ctx context.Context, dir string, rules Rules) (Work, error) {
	scratch, err := os.MkdirTemp(s.Dir, "capture")
	if err != nil {
		return Work{}, err
	}
	defer os.RemoveAll(scratch)
	c := &capture{rules: rules, scratch: scratch}
	if err := c.look(ctx, dir); err != nil {
		return Work{}, err
	}
	if c.isUnpushed || len(c.changes) > 0 {
		err = c.checkCommits(ctx)
		if err == nil {
			err = c.commit(ctx)
		}
		if err == nil {
			err = c.bundle(ctx, s)
		}
	}
	if why, ok := errors.AsType[withheld](err); ok {
		c.Withheld, c.Snapshot, c.Bundle, err = string(why), "", "", nil
	}
	for why, paths := range c.left {
		c.Left = append(c.Left, why+": "+text.List(slices.Compact(paths), 5))
	}
	slices.Sort(c.Left)
	return c.Work, err
}

// IsHeldBy reports whether the checkout that dir lies in is in the very state of the work.
func (w Work) IsHeldBy(ctx context.Context, dir string, rules Rules) bool {
	scratch, err := os.MkdirTemp("", "hubsync-work-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(scratch)
	c := &capture{rules: rules, scratch: scratch}
	return c.look(ctx, dir) == nil && c.Head == w.Head && c.commit(ctx) == nil && c.Snapshot == w.Snapshot
}

// Finished returns where the work ended up, if its checkout has become clean and the session's branch is pushed or
// gone. It returns nil until then.
func (w Work) Finished(ctx context.Context, rules Rules) (*Work, error) {
	scratch, err := os.MkdirTemp("", "hubsync-work-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	repo := readOnly(w.Root, scratch)
	now, err := readStatus(ctx, repo, rules)
	if err != nil || len(now.changes) > 0 {
		return nil, err
	}
	ended := Work{Branch: now.branch, Head: now.head}
	if tip, gone := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+w.Branch); gone == nil {
		ended.Branch, ended.Head = w.Branch, tip
	}
	if isUnpushed, _, err := unpushed(ctx, repo, ended.Head); isUnpushed || err != nil {
		return nil, err
	}
	return &ended, nil
}

// look finds out where the checkout stands, and what differs in it.
func (c *capture) look(ctx context.Context, dir string) error {
	output, err := readOnly(dir, c.scratch).Do(ctx, git.Request{Args: []string{
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir",
		"--show-object-format", "--show-prefix",
	}})
	facts := strings.Split(string(output), "\n")
	if err != nil || len(facts) < 5 {
		return errors.Join(ErrNoCheckout, err)
	}
	c.Dir, c.Root, c.Folder = dir, filepath.FromSlash(facts[0]), strings.TrimSuffix(facts[4], "/")
	c.gitDir, c.commonDir, c.objectFormat = facts[1], facts[2], facts[3]
	c.repo, c.left = readOnly(c.Root, c.scratch), map[string][]string{}

	now, err := readStatus(ctx, c.repo, c.rules)
	if err != nil {
		return err
	}
	c.Head, c.Branch, c.Upstream, c.changes = now.head, now.branch, now.upstream, now.changes
	if c.AutoCRLF, c.EOL, err = lineEndings(ctx, c.repo); err != nil {
		return err
	}
	for _, sign := range []string{"MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if files.Exists(filepath.Join(c.gitDir, sign)) {
			c.Left = []string{"the merge, rebase or cherry-pick that git was in the middle of, of which only the files came"}
		}
	}
	if c.isUnpushed, c.Bases, err = unpushed(ctx, c.repo, c.Head); !c.isUnpushed {
		return err
	}
	output, err = c.repo.Do(ctx, git.Request{Args: []string{
		"log", "-z", "--format=", "--name-only", "--no-renames", "--root", "--diff-filter=d", "--no-show-signature",
		"-c", // a merge can add files of its own
		c.Head, "--not", "--remotes", "--",
	}})
	c.committed = slices.Compact(slices.Sorted(slices.Values(git.Fields(output))))
	return err
}

func (c *capture) isExcluded(name string) bool {
	return c.rules.Excludes != nil && c.rules.Excludes(filepath.Join(c.Root, filepath.FromSlash(path.Dir(name))))
}

// checkCommits withholds the work if an unpushed commit holds what must stay, since a commit cannot travel in part.
func (c *capture) checkCommits(ctx context.Context) error {
	for _, name := range c.committed {
		if hasLoginsName(name) {
			return committedLogin(name)
		} else if c.isExcluded(name) {
			return withheld(commitHolds + "files of an excluded folder")
		}
	}
	if !c.isUnpushed {
		return nil
	}
	// This lists every version of a file that is small enough for a key, also one that a later commit has deleted.
	objects, err := c.repo.Run(ctx, "rev-list", "--objects", "--filter=blob:limit=16k", c.Head, "--not", "--remotes", "--")
	if err != nil {
		return err
	}
	return eachBlob(ctx, c.repo, objects+"\n", func(name string, content []byte) error {
		if isLogin(name, content) {
			return committedLogin(name)
		}
		return nil
	})
}

func committedLogin(name string) error {
	return withheld(commitHolds + name + ", which may be a login")
}

// readChanges reads the changed files, and takes those that must stay out of the changes.
func (c *capture) readChanges(ctx context.Context) error {
	var kept []change
	room := int64(MaxBytes)
	for _, changed := range c.changes {
		c.changedPaths = append(c.changedPaths, changed.path)
		switch {
		case c.isExcluded(changed.path):
			c.left["changes"] = []string{"those in excluded folders"}
			continue
		case hasLoginsName(changed.path):
			c.leave(leftLogins, changed.path)
			continue
		case strings.HasSuffix(changed.path, "/"):
			c.leave("repositories inside the checkout", changed.path)
			continue
		case changed.dirtySubmodule:
			c.leave("the changes in submodules", changed.path)
		}
		onDisk, err := c.read(changed, room)
		if _, isTooLarge := errors.AsType[files.TooLarge](err); isTooLarge {
			return tooLarge(", with " + changed.path)
		} else if err != nil {
			c.leave("files that could not be read", changed.path)
			continue
		}
		if isLogin(changed.path, onDisk.content) || c.isStagedLogin(ctx, changed) {
			c.leave(leftLogins, changed.path)
			continue
		}
		room -= int64(len(onDisk.content))
		kept = append(kept, changed)
		// After a staged deletion, git lists whatever is on the disk again as new.
		if onDisk.mode != modeSubmodule && changed.stagedMode != modeNone {
			c.onDisk = append(c.onDisk, onDisk)
		}
	}
	c.changes = kept
	return nil
}

// isStagedLogin finds a key that was staged and then deleted or overwritten on the disk.
func (c *capture) isStagedLogin(ctx context.Context, changed change) bool {
	if changed.stagedMode != modeFile && changed.stagedMode != modeExecutable || !changed.differsOnDisk {
		return false
	}
	staged, _ := c.repo.Do(ctx, git.Request{Args: []string{"cat-file", "blob", changed.stagedHash}})
	return isLogin(changed.path, staged)
}

const leftLogins = "files that may hold a login"

func (c *capture) leave(why, name string) { c.left[why] = append(c.left[why], name) }

func tooLarge(detail string) error {
	return withheld(fmt.Sprintf("it is too large: over %d MB%s", MaxBytes/1_000_000, detail))
}

// read returns a changed path as it is on the disk, without any of git's conversions.
func (c *capture) read(changed change, limit int64) (file, error) {
	found := file{path: changed.path, mode: changed.diskMode}
	if found.mode == modeNone || found.mode == modeSubmodule {
		return found, nil
	}
	name := filepath.Join(c.Root, filepath.FromSlash(changed.path))
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		found.mode, err = modeNone, nil
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(name)
		found.mode, found.content = modeSymlink, []byte(filepath.ToSlash(target))
	case !info.Mode().IsRegular():
		err = fs.ErrInvalid
	case info.Size() > limit:
		err = files.TooLarge{Limit: limit}
	default:
		if found.mode == "" && info.Mode()&0o100 != 0 {
			found.mode = modeExecutable
		}
		found.mode = cmp.Or(found.mode, modeFile)
		found.content, err = files.ReadPath(name, limit)
	}
	return found, err
}
