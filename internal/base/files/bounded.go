package files

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// This file reads whole files into memory, and refuses those past a limit.

// TooLarge is the error for input past its limit.
type TooLarge struct{ Limit int64 }

func (e TooLarge) Error() string {
	if e.Limit < 1<<20 {
		return fmt.Sprintf("over the limit of %d KB", e.Limit>>10)
	}
	return fmt.Sprintf("over the limit of %d MB", e.Limit>>20)
}

// ReadAll reads r to its end, unless it holds more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) { return readUpTo(r, 0, limit) }

// ReadFile reads a file of a tree. One that is too large is refused unread.
func ReadFile(tree fs.FS, name string, limit int64) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	return readAndClose(file, limit)
}

// ReadPath is ReadFile for a path on this machine.
func ReadPath(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return readAndClose(file, limit)
}

func readAndClose(file fs.File, limit int64) ([]byte, error) {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, TooLarge{limit}
	}
	return readUpTo(file, info.Size(), limit)
}

func readUpTo(r io.Reader, expected, limit int64) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	size, err := content.ReadFrom(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, TooLarge{limit}
	}
	return content.Bytes(), nil
}
