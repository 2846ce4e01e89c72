//go:build unix

package files

import "os"

// MakePrivate leaves a folder, and so all that it holds, to its owner alone.
func MakePrivate(dir string) error { return os.Chmod(dir, 0o700) }

// IsExposed reports whether other users can enter the folder.
func IsExposed(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode().Perm()&0o077 != 0
}
