package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// Listing one folder takes several round trips, one after another.
	foldersAtOnce = 128
	maxDepth      = 64
)

// Listing is what lies below a folder. Its paths are relative to that folder, and safe to use here.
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
}

// Problem is a file or folder that was left out.
type Problem struct{ Path, Reason string }

type walker struct {
	source Source
	root   string
	group  *errgroup.Group

	mu sync.Mutex
	Listing
}

// Walk lists everything below root. It fails only for root itself, or a machine out of reach.
func Walk(ctx context.Context, source Source, root string) (Listing, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(foldersAtOnce)
	w := &walker{source: source, root: root, group: group}
	group.Go(func() error { return w.list(ctx, "") })
	err := group.Wait()
	slices.SortFunc(w.Files, func(a, b Listed) int { return strings.Compare(a.Path, b.Path) })
	return w.Listing, err
}

func (w *walker) list(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := w.source.ReadDir(path.Join(w.root, dir))
	if _, alone := errors.AsType[Unreadable](err); err != nil && (!alone || dir == "") {
		return err
	}
	for _, folder := range w.note(dir, entries, err) {
		if !w.group.TryGo(func() error { return w.list(ctx, folder) }) {
			if err := w.list(ctx, folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// note adds one folder's entries to the listing, and returns its subfolders.
func (w *walker) note(dir string, entries []fs.FileInfo, err error) (folders []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Unreadable = append(w.Unreadable, Problem{dir, err.Error()})
	}
	if dir != "" {
		dir += "/"
	}
	for _, entry := range entries {
		name := dir + entry.Name()
		switch reason := reasonToSkip(entry, strings.Count(dir, "/")); {
		case reason != "":
			w.Skipped = append(w.Skipped, Problem{name, reason})
		case entry.IsDir():
			folders = append(folders, name)
		default:
			w.Files = append(w.Files, Listed{name, entry.Size(), entry.ModTime().Unix()})
		}
	}
	return folders
}

func reasonToSkip(entry fs.FileInfo, depth int) string {
	name := entry.Name()
	switch {
	case name == "." || !filepath.IsLocal(name) || filepath.Base(name) != name || strings.ContainsAny(name, "/\x00"):
		return "not a safe file name on this machine"
	case entry.Mode()&fs.ModeSymlink != 0:
		return "a symlink"
	case entry.IsDir() && depth >= maxDepth:
		return fmt.Sprintf("more than %d folders deep", maxDepth)
	case !entry.IsDir() && (!entry.Mode().IsRegular() || entry.Size() < 0):
		return "a device, pipe or socket"
	}
	return ""
}
