// Package fetched keeps a private copy of the few files that a session reads, as they were last fetched.
//
// The hook cannot run git, and the checkout may be on an old branch or far behind.
package fetched

import (
	"errors"
	"os"
	"path"
	"strings"
	"time"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
	"hubsync/internal/stored"
)

const version = 1

// MaxFileBytes is the size above which a file is not copied.
const MaxFileBytes = 4 << 20

// Index describes the copy.
type Index struct {
	Commit string          `json:"commit"` // that it was taken from
	Files  map[string]File `json:"files"`  // by their path in the hub
}

// File describes one copied file.
type File struct {
	Blob    string    `json:"blob"`              // git's name for the content, under which it is stored
	Earlier []string  `json:"earlier,omitempty"` // and for the versions that it has replaced
	Arrived time.Time `json:"arrived"`
}

// Roots returns the files and folders in which Wants may find something.
func Roots(h *hub.Hub) []string {
	roots := []string{hub.ConfigFile, hub.MemoryDir, hub.PipelineDir, hub.ReportsDir}
	if flags := h.Config.Lessons.FlagsFile; flags != "" {
		roots = append(roots, flags)
	}
	return roots
}

// Wants reports whether a session reads the file, which lies in one of the Roots. Of a report it reads only the name.
func Wants(name string) bool {
	if hub.Within(name, hub.PipelineDir) {
		return strings.HasPrefix(name, hub.PipelineDir+"/lessons")
	}
	return !hub.Within(name, hub.ReportsDir) || path.Ext(name) == ".md"
}

func indexFile(h *hub.Hub) string { return h.SharedPrivate("fetched", "index.json") }

func (f File) storedAt(h *hub.Hub) string { return h.SharedPrivate("fetched", f.Blob) }

// ReadIndex returns what the copy holds, which is nothing before the first fetch.
func ReadIndex(h *hub.Hub) (Index, error) { return stored.Read[Index](indexFile(h), version) }

// Replace makes the copy what index describes. It asks read for the blobs that it lacks.
func Replace(h *hub.Hub, index Index, read func(blob string) ([]byte, error)) error {
	wanted := map[string]bool{"index.json": true}
	for _, file := range index.Files {
		if wanted[file.Blob] {
			continue
		}
		wanted[file.Blob] = true
		if _, err := os.Stat(file.storedAt(h)); err == nil {
			continue
		}
		content, err := read(file.Blob)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(file.storedAt(h), content, 0o644); err != nil {
			return err
		}
	}
	if err := stored.Write(indexFile(h), version, index); err != nil {
		return err
	}
	entries, err := os.ReadDir(h.SharedPrivate("fetched"))
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			err = errors.Join(err, os.Remove(h.SharedPrivate("fetched", entry.Name())))
		}
	}
	return err
}
