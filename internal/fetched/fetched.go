// Package fetched keeps a private copy of the few files that a session reads, as they were last fetched.
//
// The hook cannot run git, and the checkout may be on an old branch or far behind.
package fetched

import (
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/atomicfile"
	"hubsync/internal/bounded"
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

// FS returns the working tree with the copy laid over it. It runs no git.
//
// A file in the working tree stands if it is newer than the copy, as after an edit or the user's own `git pull`.
// A report that only the copy has is empty.
func FS(h *hub.Hub) fs.FS {
	// Without a readable copy, the working tree is the best there is.
	content, _ := os.ReadFile(indexFile(h))
	index := gjson.ParseBytes(content)
	if index.Get("version").Int() != version {
		return overlay{hub: h}
	}
	return overlay{h, index}
}

type overlay struct {
	hub *hub.Hub
	// index is searched, not decoded: it names every report, and a hook wants one file after a tool call.
	index gjson.Result
}

const filesInIndex = "files.files"

func fileOf(entry gjson.Result) (file File, found bool) {
	found = entry.Exists() && json.Unmarshal([]byte(entry.Raw), &file) == nil
	return file, found
}

func (o overlay) Open(name string) (fs.File, error) {
	file, copied := fileOf(o.index.Get(filesInIndex + "." + gjson.Escape(name)))
	if copied && !o.isNewerOnDisk(name, file) {
		if opened, err := os.Open(file.storedAt(o.hub)); err == nil {
			return opened, nil
		}
	}
	return o.hub.WorkingTree().Open(name)
}

func (o overlay) isNewerOnDisk(name string, copied File) bool {
	info, err := os.Stat(o.hub.Path(name))
	if err != nil || hub.Within(name, hub.ReportsDir) {
		return err == nil
	}
	if info.ModTime().Before(copied.Arrived) {
		return false
	}
	// Switching to an old branch also gives a file a new time.
	content, err := bounded.ReadFile(o.hub.WorkingTree(), name, MaxFileBytes)
	isEarlier := func(text string) bool { return slices.Contains(copied.Earlier, blobName(text)) }
	return err != nil || !isEarlier(string(content)) && !isEarlier(strings.ReplaceAll(string(content), "\r\n", "\n"))
}

func blobName(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

func (o overlay) ReadDir(folder string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.hub.WorkingTree(), folder)
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.Name()] = true
	}
	for name, entry := range o.index.Get(filesInIndex).ForEach {
		below, inside := strings.CutPrefix(name.Str, folder+"/")
		child, _, nested := strings.Cut(below, "/")
		if !inside || listed[child] {
			continue
		}
		file, intact := fileOf(entry)
		if !intact {
			continue
		}
		standIn := file.storedAt(o.hub)
		if nested {
			standIn = o.hub.SharedPrivate("fetched")
		}
		if info, statErr := os.Stat(standIn); statErr == nil {
			listed[child] = true
			entries = append(entries, fs.FileInfoToDirEntry(renamed{info, child}))
			err = nil
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }
