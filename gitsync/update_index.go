package gitsync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
)

// lockedIndex is the checkout's index while no other git may change it, or check files out.
// Git works on a draft meanwhile, since it would find the real one locked too.
type lockedIndex struct {
	repo        git.Repo
	real, draft string
	unlock      func()
}

func (s *Syncer) indexFile() string { return filepath.Join(s.hub.GitDir, "index") }

func (s *Syncer) draftIndex(ctx context.Context) (*lockedIndex, error) {
	unlock, err := s.lockIndex(ctx, s.hub.Config.Sync.LockWait)
	if err != nil {
		return nil, err
	}
	draft := s.hub.Private("drafts", records.NewID())
	index := &lockedIndex{repo: s.repo, real: s.indexFile(), draft: draft, unlock: unlock}
	if err := index.startDraft(); err != nil {
		index.release()
		return nil, err
	}
	return index, nil
}

// lockIndex waits for someone else's index.lock. Only its owner, or a person, knows whether that may be removed.
func (s *Syncer) lockIndex(ctx context.Context, patience time.Duration) (unlock func(), err error) {
	lock := s.indexFile() + ".lock"
	deadline := time.Now().Add(patience)
	for {
		unlock, err := s.repo.LockIndex(ctx, lock)
		if !errors.Is(err, git.ErrIndexLocked) {
			return unlock, err
		}
		if time.Now().After(deadline) {
			return nil, hint.With(fmt.Errorf("%w %s", err, lock),
				"let it finish, or delete that file if no git is running; then run `hubsync pull`")
		}
		if err := awaitQuiet(ctx, lock, deadline); err != nil {
			return nil, err
		}
	}
}

// awaitQuiet waits until the lock has been free for a few looks in a row. One git command
// may take it several times, and git switch moves HEAD only after it has let go.
func awaitQuiet(ctx context.Context, lock string, deadline time.Time) error {
	for free := 0; free < 5; {
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
		switch {
		case !files.Exists(lock):
			free++
		case time.Now().After(deadline):
			return nil
		default:
			free = 0
		}
	}
	return nil
}

func (i *lockedIndex) startDraft() error {
	drafts := filepath.Dir(i.draft)
	_ = os.RemoveAll(drafts) // of runs that were killed
	if err := files.MkdirAll(drafts, 0o755); err != nil {
		return err
	}
	info, err := os.Stat(i.real)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Git never writes into an index, but replaces it, so a link is as good as a copy.
	if os.Link(i.real, i.draft) == nil {
		return nil
	}
	content, err := os.ReadFile(i.real)
	if err != nil {
		return err
	}
	if err := os.WriteFile(i.draft, content, info.Mode().Perm()); err != nil {
		return err
	}
	// By the index's time git knows which files may have changed too soon after it to show.
	return os.Chtimes(i.draft, info.ModTime(), info.ModTime())
}

// run runs a command that changes the draft.
func (i *lockedIndex) run(ctx context.Context, stdin string, args ...string) error {
	_, err := i.repo.Do(ctx, git.Request{
		Args: args, Stdin: strings.NewReader(stdin), Env: []string{"GIT_INDEX_FILE=" + i.draft},
	})
	return err
}

// commit makes the draft the real index.
func (i *lockedIndex) commit() error {
	if !files.Exists(i.draft) {
		return nil
	}
	return files.Rename(i.draft, i.real)
}

func (i *lockedIndex) release() {
	_ = os.Remove(i.draft) // the next run tries again
	i.unlock()
}

// set puts entries into the draft. A zero entry removes its path.
func (i *lockedIndex) set(ctx context.Context, entries map[string]objects.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var listing strings.Builder
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintf(&listing, "%o %s\t%s\x00", uint32(entries[path].Mode), entries[path].Hash, path)
	}
	return i.run(ctx, listing.String(), "update-index", "-z", "--index-info")
}
