//go:build unix

package worktree

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// stampOf returns a file's size, and a text that changes whenever the file does or "" if it cannot promise that.
func stampOf(path string) (size int64, stamp string, err error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil || isRecent(time.Unix(stat.Ctim.Unix())) {
		return stat.Size, "", err
	}
	return stat.Size, fmt.Sprintf("%d %d %d %d", stat.Size, stat.Ino, stat.Mtim.Nano(), stat.Ctim.Nano()), nil
}
