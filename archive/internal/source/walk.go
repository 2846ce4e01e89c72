package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hubsync/internal/base/files"
	"hubsync/internal/session/transcript"
)

const (
	// Listing one folder takes several round trips, one after another.
	foldersAtOnce = 128
	maxDepth      = 64
)

// Listing is a set of files. Its paths are relative, and safe to use here.
type Listing struct {
	Files      []Listed
	Skipped    []Problem
	Unreadable []Problem
}

// Listed is a regular file.
type Listed struct {
	Path    string
	Size    int64
	ModTime int64 // in whole seconds, which is all that SFTP gives
	Kept    bool  // the agent has deleted it, and it comes from the machine's own archive
}

// Problem is a file or folder that was left out.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

type walker struct {
	files FS
	root  string
	group *errgroup.Group

	mu sync.Mutex
	Listing
	leftOut int // what is no session, in the folder of an agent
}

// place is a folder that has yet to be listed.
type place struct {
	dir    string // below the root
	allows allowList
}

// walk lists what the allow list accepts below root. It fails only for root itself, or a machine out of reach.
func walk(ctx context.Context, tree FS, root string, allows allowList) (*walker, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(foldersAtOnce)
	w := &walker{files: tree, root: root, group: group}
	group.Go(func() error { return w.list(ctx, place{allows: allows}) })
	return w, group.Wait()
}

func (w *walker) list(ctx context.Context, at place) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := w.files.ReadDir(path.Join(w.root, at.dir))
	if _, alone := errors.AsType[Unreadable](err); err != nil && (!alone || at.dir == "") {
		return err
	}
	for _, folder := range w.note(at, entries, err) {
		if !w.group.TryGo(func() error { return w.list(ctx, folder) }) {
			if err := w.list(ctx, folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// note adds one folder's entries to the listing, and returns its subfolders.
func (w *walker) note(at place, entries []fs.FileInfo, err error) (folders []place) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Unreadable = append(w.Unreadable, Problem{at.dir, err.Error()})
	}
	dir := at.dir
	if dir != "" {
		dir += "/"
	}
	if at.allows == nil {
		at.allows = allowListOfHome(path.Join(w.root, dir), entries).below(dir)
	}
	for _, entry := range entries {
		name := dir + entry.Name()
		switch reason := reasonToSkip(entry, strings.Count(dir, "/")); {
		case transcript.HoldsLogins(entry.Name()) || at.allows != nil && !at.allows(name, !entry.Mode().IsRegular()):
			w.leftOut++
		case reason != "":
			w.Skipped = append(w.Skipped, Problem{name, reason})
		case entry.IsDir():
			folders = append(folders, place{name, at.allows})
		default:
			w.Files = append(w.Files, Listed{Path: name, Size: entry.Size(), ModTime: entry.ModTime().Unix()})
		}
	}
	return folders
}

const unsafeName = "not a safe file name on this machine"

func isSafeName(name string) bool {
	if runtime.GOOS == "windows" && files.WindowsNameProblem(name) != "" {
		return false
	}
	return name != "." && filepath.IsLocal(name) && filepath.Base(name) == name && !strings.ContainsAny(name, "/\x00")
}

func reasonToSkip(entry fs.FileInfo, depth int) string {
	switch {
	case !isSafeName(entry.Name()):
		return unsafeName
	case entry.Mode()&fs.ModeSymlink != 0:
		return "a symlink"
	case entry.IsDir() && depth >= maxDepth:
		return fmt.Sprintf("more than %d folders deep", maxDepth)
	case !entry.IsDir() && (!entry.Mode().IsRegular() || entry.Size() < 0):
		return "a device, pipe or socket"
	}
	return ""
}
