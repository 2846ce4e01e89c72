package worktree

import (
	"fmt"
	"os"
)

// stampOf returns a file's size, and a text that changes whenever the file does or "" if it cannot promise that.
func stampOf(path string) (size int64, stamp string, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, "", err
	}
	if isRecent(info.ModTime()) {
		return info.Size(), "", nil
	}
	return info.Size(), fmt.Sprintf("%d %d", info.Size(), info.ModTime().UnixNano()), nil
}
