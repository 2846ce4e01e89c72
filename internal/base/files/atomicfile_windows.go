package files

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Rename moves from over to. Windows refuses while an editor, a virus scanner
// or another hook has the file open, so it retries for two seconds.
func Rename(from, to string) error {
	deadline := time.Now().Add(2 * time.Second)
	for {
		err := os.Rename(from, to)
		inUse := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !inUse || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// RenameUnflushed is Rename, which on Windows does not wait for the disk anyway.
func RenameUnflushed(from, to string) error { return Rename(from, to) }

// excludeAppenders queues hubsync's writers until the file is closed, because
// appending is not atomic on every file system that Windows mounts. Locks here
// also block readers, so it locks a byte that no file ever reaches.
func excludeAppenders(file *os.File) {
	// Where locks are unsupported, appending without one is still the best that can be done.
	_ = windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0,
		&windows.Overlapped{OffsetHigh: 1 << 30})
}
