package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/git"
	"hubsync/internal/hint"
)

// setEntries puts into the index what hubsync has written, or has found in place.
func (t *settler) setEntries(ctx context.Context) error {
	if len(t.index) == 0 {
		return nil
	}
	var entries strings.Builder
	for _, path := range slices.Sorted(maps.Keys(t.index)) {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(t.index[path].Mode), t.index[path].Hash, path)
	}
	return t.writeIndex(ctx, entries.String(), "update-index", "-z", "--index-info")
}

// checkOut has git update the outdated files and their index entries.
func (t *settler) checkOut(ctx context.Context) error {
	if len(t.outdated) == 0 {
		return nil
	}
	// git keeps whatever neither tree has, so trees of just these paths spare it a walk
	// through all others. A sparse index stands for whole folders, and needs whole trees.
	var rest objects.Hash
	if t.worktree.IsSparse() {
		rest = t.at.tip
	}
	wanted := map[string]objects.Entry{}
	for path := range t.outdated {
		wanted[path] = t.changes[path].To
	}
	from, fromErr := t.objects.Edit(rest, t.outdated)
	to, toErr := t.objects.Edit(rest, wanted)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	args := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", from.String(), to.String()}
	err := t.writeIndex(ctx, "", args...)
	if git.Exited(err, 128) {
		// git takes a file that was merely touched for an edited one, until the index is refreshed.
		if err = t.writeIndex(ctx, "", "update-index", "-q", "--ignore-submodules", "--refresh"); err == nil {
			err = t.writeIndex(ctx, "", args...)
		}
	}
	return err
}

// writeIndex runs a command that needs the index's lock.
func (s *Syncer) writeIndex(ctx context.Context, stdin string, args ...string) (err error) {
	for range 20 {
		if err := s.awaitIndex(ctx); err != nil {
			return err
		}
		_, err = s.repo.Do(ctx, git.Request{Args: args, Stdin: strings.NewReader(stdin)})
		if failure, ok := errors.AsType[*git.Error](err); !ok ||
			!strings.Contains(failure.Stderr, "index.lock': File exists") {
			break
		}
	}
	return err
}

// awaitIndex waits for someone else's index.lock. Only its owner, or a person, knows whether it may be removed.
func (s *Syncer) awaitIndex(ctx context.Context) error {
	lock := filepath.Join(s.hub.GitDir, "index.lock")
	deadline := time.Now().Add(s.hub.Config.Sync.LockWait)
	for {
		if _, err := os.Lstat(lock); err != nil {
			return nil
		}
		if time.Now().After(deadline) {
			return hint.With(fmt.Errorf("another git process holds %s", lock),
				"let it finish, or delete that file if no git is running; then run `hubsync pull`")
		}
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
}
