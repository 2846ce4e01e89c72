package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hubsync/archive/internal/store"
	"hubsync/internal/base/files"
)

// topEntries leaves out the folder that a file system keeps at its root, and the guard against `git clean`.
func topEntries(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == "lost+found" || isGuard(dir, entry.Name())
	}), err
}

func isEmpty(dir string) bool {
	entries, err := topEntries(dir)
	return len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist) && !files.Exists(dir))
}

func copyArchive(ctx context.Context, from, to string) error {
	entries, err := topEntries(from)
	if err := cmp.Or(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	_ = files.MakePrivate(to) // a pull reports a disk without permissions
	for _, entry := range entries {
		// What an interrupted move left may be out of date.
		if err := os.RemoveAll(filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return copyEntries(ctx, from, to, entries)
}

// copyEntries returns once they are safely on the disk.
func copyEntries(ctx context.Context, fromDir, toDir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		from, to := filepath.Join(fromDir, entry.Name()), filepath.Join(toDir, entry.Name())
		err := ctx.Err()
		switch {
		case err != nil, entry.Name() == archiveLock && filepath.Base(fromDir) == store.Bookkeeping:
		case entry.IsDir():
			err = copyFolder(ctx, from, to)
		case entry.Type()&fs.ModeSymlink != 0:
			err = copyLink(from, to)
		case entry.Type().IsRegular() && os.Link(from, to) != nil:
			// A hard link is enough on the same file system. Elsewhere the file is copied.
			err = copyFile(from, to)
		}
		if err != nil {
			return err
		}
	}
	folder, err := os.Open(toDir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // not every system can flush a folder
	return folder.Close()
}

func copyFolder(ctx context.Context, from, to string) error {
	entries, err := os.ReadDir(from)
	if err := cmp.Or(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	return copyEntries(ctx, from, to, entries)
}

// copyLink copies a symlink so that it still leads to the same place.
func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) && !filepath.IsLocal(target) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	return os.Symlink(target, to)
}

func copyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	written, err := io.Copy(copied, original)
	if err == nil && written != info.Size() {
		err = fmt.Errorf("%s changed while it was copied", from)
	}
	return cmp.Or(err, copied.Sync(), copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func removeArchive(dir string) error {
	entries, err := topEntries(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The order is reversed, so that .gitignore hides the other files until they are gone.
	for _, entry := range slices.Backward(entries) {
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	if isGuard(dir, ".git") {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, ".git")))
	}
	_ = os.Remove(dir) // a mount point stays
	return err
}
