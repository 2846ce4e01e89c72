package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// groupShared is the mode by which git marks the folders of a repository with core.sharedRepository.
const groupShared = fs.ModeSetgid | 0o070

// MkdirAll is os.MkdirAll, except that a folder inside one that a group shares is shared too, whatever the umask.
func MkdirAll(dir string, perm fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MkdirAll(parent, perm); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	// A folder for its owner alone stays so.
	if perm&0o070 != 0 {
		Share(dir)
	}
	return nil
}

// Share opens a file or folder to the group that shares its parent, if there is one and the caller may.
func Share(path string) {
	parent, err := os.Stat(filepath.Dir(path))
	if err != nil || parent.Mode()&groupShared != groupShared {
		return
	}
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	mode := info.Mode() | 0o060
	if info.IsDir() {
		mode |= groupShared
	}
	_ = os.Chmod(path, mode) // it may belong to another member, who has done this already
}
