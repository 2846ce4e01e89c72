//go:build unix

package state

import "golang.org/x/sys/unix"

func lstat(path string) (statData, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return statData{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}, err
}
