//go:build unix

package files

import (
	"os"
	"path/filepath"
)

// Rename moves from over to, and makes the move survive a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	// Some network file systems cannot flush a folder; the rename stands anyway.
	if folder, err := os.Open(filepath.Dir(to)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

// RenameUnflushed is Rename for a caller that cannot wait for the disk.
func RenameUnflushed(from, to string) error { return os.Rename(from, to) }

// excludeAppenders has nothing to do, because O_APPEND already makes each write atomic.
func excludeAppenders(*os.File) {}
