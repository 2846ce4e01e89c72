package state

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// This file is the one view of a hub's newest state, whatever is checked out and however far behind that is.
//
// Every fetch exports the hub's own files to a plain folder, so that the hook can read them without git. One rule
// chooses between that folder and the checkout: a file that has changed on the remote is read from the folder, unless
// it has changed in the checkout too. A file that the checkout lacks is also read from the folder.

// MaxFetchedBytes is the size above which a session does not read a file.
const MaxFetchedBytes = 4 << 20

// View is the hub's files by the package's rule.
type View struct {
	checkout, exported fs.FS
	record             record
	base               Base
	knowsBase          bool // false on a branch that was checked out after the last export
}

// Fetched returns the view. It runs no git. Before the first fetch it shows the checkout alone.
func Fetched(h *hub.Hub) View {
	// Without a readable export, the checkout is the best there is.
	last, _ := readRecord(h)
	v := View{checkout: h.WorkingTree(), exported: os.DirFS(filesDir(h)), record: last}
	v.base, v.knowsBase = last.Bases[Head(h)]
	return v
}

// UseFetchedConfig gives h the shared config of the view. After an error, also for a missing file, h keeps the config
// it had.
func UseFetchedConfig(h *hub.Hub) error {
	content, err := files.ReadFile(Fetched(h), hub.ConfigFile, MaxFetchedBytes)
	if err != nil {
		return err
	}
	return h.UseConfig(content)
}

// FetchedDir returns the folder of the exported files, for a reader that needs their paths.
// It is absent before the first fetch.
func FetchedDir(h *hub.Hub) string { return filesDir(h) }

// Commit is the commit that was last fetched, or "" if there is none.
func (v View) Commit() string { return v.record.Commit }

// Published returns the remote's files alone. It reports false before the first fetch, and during an export.
func (v View) Published() (files fs.FS, isWhole bool) {
	return v.exported, v.record.Commit != "" && len(v.record.Writing) == 0
}

// IsPublished reports whether the remote had the file at the last fetch.
func (v View) IsPublished(name string) bool {
	_, err := fs.Stat(v.exported, name)
	return err == nil && v.record.Commit != ""
}

// ChangedOnRemote reports whether the remote has added, changed or removed a file since the checkout last followed it.
func (v View) ChangedOnRemote(name string) bool {
	if !v.knowsBase {
		return v.IsPublished(name)
	}
	_, changed := v.base[name]
	return changed
}

// source applies the rule.
func (v View) source(name string) fs.FS {
	if v.record.Commit == "" {
		return v.checkout
	}
	info, err := fs.Stat(v.checkout, name)
	if errors.Is(err, fs.ErrNotExist) {
		return v.exported
	}
	if err == nil && !info.IsDir() && v.ChangedOnRemote(name) && !v.changedInCheckout(name) {
		return v.exported
	}
	return v.checkout
}

func (v View) changedInCheckout(name string) bool {
	if !v.knowsBase {
		return false
	}
	content, err := fs.ReadFile(v.checkout, name)
	if err != nil {
		return true // whoever reads it learns why
	}
	// Git may have checked the file out with other line ends.
	return blobName(content) != v.base[name] &&
		blobName(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))) != v.base[name]
}

func blobName(content []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// Open implements fs.FS.
func (v View) Open(name string) (fs.File, error) { return v.source(name).Open(name) }

// ReadDir implements fs.ReadDirFS. It leaves out the files that the remote has removed.
func (v View) ReadDir(folder string) ([]fs.DirEntry, error) {
	ours, err := fs.ReadDir(v.checkout, folder)
	if v.record.Commit == "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ours, err
	}
	theirs, theirErr := fs.ReadDir(v.exported, folder)
	if theirErr == nil {
		err = nil
	}
	ours = slices.DeleteFunc(ours, func(entry fs.DirEntry) bool {
		name := folder + "/" + entry.Name()
		return !entry.IsDir() && v.ChangedOnRemote(name) && !v.changedInCheckout(name)
	})
	all := slices.Concat(ours, theirs)
	slices.SortStableFunc(all, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(all, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), err
}
