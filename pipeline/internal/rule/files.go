package rule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

const maxFileBytes = 64 << 20

// ReadFile reads a whole file, and refuses one that is far too big to be a hub's state.
func ReadFile(tree fs.FS, name string) ([]byte, error) {
	return files.ReadFile(tree, name, maxFileBytes)
}

// ErrConflict is for a file that a merge left unfinished.
var ErrConflict = errors.New("git conflict marker")

// Has reports whether the hub's tracked files include a file or folder.
func (in *Input) Has(name string) bool {
	_, err := fs.Stat(in.Files, name)
	return err == nil
}

// Recall reads a JSON file that the pipeline keeps between nights, whose
// "version" key may be at most version. A missing or empty file leaves into
// alone. After an error the file must not be written.
func (in *Input) Recall(name string, version int, into any) error {
	raw, err := in.Edits.Read(name)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	raw = bytes.TrimSpace(text.Clean(raw))
	if len(raw) == 0 {
		return nil
	}
	var header struct{ Version int }
	err = json.Unmarshal(raw, &header)
	if err := files.CheckVersion(name, header.Version, version); err != nil {
		return err
	}
	if err == nil && header.Version < 1 {
		err = errors.New("it has no version")
	}
	if err == nil {
		err = json.Unmarshal(raw, into)
	}
	if err != nil {
		return hint.With(fmt.Errorf("%s cannot be read: %w", name, err),
			"restore the file from git, or delete it to start afresh")
	}
	return nil
}

// Remember writes a file for Recall.
func (in *Input) Remember(name string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		in.Edits.Write(name, append(content, '\n'))
	}
	return err
}
