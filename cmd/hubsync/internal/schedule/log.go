package schedule

import (
	"os"
	"path/filepath"
)

const maxLogBytes = 1 << 20

// OpenLog opens a log for appending. A full one is first set aside as PATH.1, replacing the one before.
func OpenLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() >= maxLogBytes {
		// On Windows this fails while another run has the log open. The next run tries again.
		_ = os.Rename(path, path+".1")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}
