//go:build unix

package worktree

import "golang.org/x/sys/unix"

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}, err
}
