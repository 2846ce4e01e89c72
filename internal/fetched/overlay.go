package fetched

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/bounded"
	"hubsync/internal/hub"
)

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
