package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"hubsync/internal/base/hint"
)

// maxStateBytes bounds Claude Code's state file, in which some versions keep every prompt.
const maxStateBytes = 64 << 20

// staleLock is the age at which Claude Code takes a lock for that of a dead process. A live holder keeps touching it.
const staleLock = 10 * time.Second

// lockAsClient takes the lock that Claude Code's writers take: a folder beside the file.
func lockAsClient(ctx context.Context, file string) (unlock func(), err error) {
	lock := file + ".lock"
	if err := os.MkdirAll(filepath.Dir(lock), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*staleLock)
	defer cancel()
	for {
		if err := os.Mkdir(lock, 0o700); !errors.Is(err, fs.ErrExist) {
			return func() { _ = os.Remove(lock) }, err
		}
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > staleLock && os.Remove(lock) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return nil, hint.With(fmt.Errorf("Claude Code holds the lock %s", lock), //nolint:staticcheck // It is a name.
				"run the command again; if no session is running, delete that folder first")
		case <-time.After(20 * time.Millisecond):
		}
	}
}
