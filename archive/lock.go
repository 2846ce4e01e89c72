package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Copies share archiveLock, and upkeep holds it alone. A full pull also holds pullLock, and each copy holds
// the machineLock of the machine whose folder it writes.
const (
	archiveLock = "archive.lock"
	pullLock    = "pull.lock"
	machineLock = "machine.lock"
)

type locker func(ctx context.Context, path string, patience time.Duration) (unlock func(), err error)

// claim makes the archive's folder private, invisible to git and safe from `git clean`, and locks it.
func claim(ctx context.Context, h *hub.Hub, dir string, lock locker) (unlock func(), err error) {
	bookkeeping := filepath.Join(dir, store.Bookkeeping)
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(bookkeeping, 0o700)); err != nil {
		return nil, cannotWrite(err)
	}
	// This fails on a disk without permissions, which a pull warns of.
	_ = files.MakePrivate(dir)
	unlock, err = takeLock(ctx, lock, filepath.Join(bookkeeping, archiveLock), lockTimeout)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(hideFromGit(dir), protect(ctx, h, dir), store.UnzipBookkeeping(dir)); err != nil {
		unlock()
		return nil, cannotWrite(err)
	}
	return unlock, nil
}

func takeLock(ctx context.Context, lock locker, path string, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotWrite(err)
	}
	unlock, err = lock(ctx, path, patience)
	if errors.Is(err, files.ErrLocked) {
		return nil, hint.With(fmt.Errorf("another hubsync is working on the archive: %w", err),
			"run the command again when it has finished")
	}
	_ = os.Chmod(path, 0o600) // like everything in the archive, where the disk allows it
	return unlock, cannotWrite(err)
}

func hideFromGit(dir string) error {
	ignore := filepath.Join(dir, ".gitignore")
	if rules, _ := os.ReadFile(ignore); slices.Contains(strings.Fields(string(rules)), "*") {
		return nil
	}
	return files.AppendLine(ignore, []byte("*"), 0o600)
}

const lockTimeout = 5 * time.Second

// claimToCopy shares the archive with other copies. With alone it also takes pullLock.
func (a *localArchive) claimToCopy(ctx context.Context, alone bool) (unlock func(), err error) {
	unshare, err := claim(ctx, a.hub, a.dir, files.LockShared)
	if err != nil || !alone {
		return unshare, err
	}
	leave, err := takeLock(ctx, files.Lock, filepath.Join(a.dir, store.Bookkeeping, pullLock), lockTimeout)
	if err != nil {
		unshare()
		return nil, err
	}
	return func() {
		leave()
		unshare()
	}, nil
}
