package rule

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"hubsync/internal/hub/state"
)

// Edits are the changes that a run wants to make to the hub's files. They are held in memory until it ends.
type Edits struct {
	hub     fs.FS
	found   map[string][]byte // each file as it was first read
	written map[string][]byte // nil for a removal
}

// Read returns a file with the edits so far. One that does not exist is empty.
func (e *Edits) Read(name string) ([]byte, error) {
	if content, edited := e.written[name]; edited {
		return content, nil
	}
	if content, read := e.found[name]; read {
		return bytes.Clone(content), nil
	}
	content, err := ReadFile(e.hub, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	e.found[name] = bytes.Clone(content)
	return content, nil
}

// Write replaces a file that has been Read.
func (e *Edits) Write(name string, content []byte) { e.written[name] = append([]byte{}, content...) }

// Remove deletes a file that has been Read.
func (e *Edits) Remove(name string) { e.written[name] = nil }

// Fork returns a copy whose further edits leave e alone.
func (e *Edits) Fork() *Edits {
	return &Edits{hub: e.hub, found: e.found, written: maps.Clone(e.written)}
}

// Changes returns the edits that make a difference, by path. Removals come last, so that a kill in the middle of a
// move leaves two files rather than none.
func (e *Edits) Changes() []state.Change {
	var writes, removals []state.Change
	for _, name := range slices.Sorted(maps.Keys(e.written)) {
		if content := e.written[name]; content == nil {
			removals = append(removals, state.Change{Path: name, Remove: true})
		} else if !bytes.Equal(e.found[name], content) {
			writes = append(writes, state.Change{Path: name, Content: content})
		}
	}
	return append(writes, removals...)
}

// Outdated reports whether somebody else has changed a file since it was read.
func (e *Edits) Outdated(name string) bool {
	before, read := e.found[name]
	now, _ := ReadFile(e.hub, name)
	return read && !bytes.Equal(before, now)
}
