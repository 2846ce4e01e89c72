package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"hubsync/internal/syncstatus"
)

// sighting is something that a walk came across, other than a folder it could enter.
type sighting struct {
	name     string
	regular  bool
	stamp    stamp
	reliable bool // the stamp was, when it was taken
	held     *syncstatus.Held
}

// walk starts to list what is at or below the roots, all at once, and returns a function that waits for the list.
func (t *Tree) walk(roots []string) func() []sighting {
	found := make([][]sighting, len(roots))
	var walkers sync.WaitGroup
	for i, root := range roots {
		walkers.Go(func() { found[i] = t.walkRoot(root) })
	}
	return func() []sighting {
		walkers.Wait()
		// Several roots can be below the same symlink.
		return slices.CompactFunc(slices.Concat(found...), func(a, b sighting) bool { return a.name == b.name })
	}
}

func (t *Tree) walkRoot(root string) []sighting {
	if above := t.NonFolderAbove(root); above != "" {
		return []sighting{notAFolder(above)}
	}
	info, err := os.Lstat(t.Hub.Path(root))
	switch {
	case err != nil:
		return appendFailure(nil, root, err)
	case path.Ext(root) == "" && !info.IsDir():
		return []sighting{notAFolder(root)}
	}
	return appendSightings(nil, root, t.Hub.Path(root), info.Mode().Type())
}

func appendSightings(found []sighting, name, file string, kind fs.FileMode) []sighting {
	switch {
	case IsScratch(name):
		return found
	case kind.IsDir():
		children, err := os.ReadDir(file)
		for _, child := range children {
			found = appendSightings(found, name+"/"+child.Name(), file+string(filepath.Separator)+child.Name(), child.Type())
		}
		return appendFailure(found, name, err)
	case !kind.IsRegular():
		return append(found, sighting{name: name})
	}
	s, err := stampOf(file)
	if err != nil {
		return appendFailure(found, name, err)
	}
	return append(found, sighting{name: name, regular: true, stamp: s, reliable: s.isReliable()})
}

func appendFailure(found []sighting, name string, err error) []sighting {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return found
	}
	return append(found, sighting{name: name, held: new(unreadable(name, err))})
}

func unreadable(name string, err error) syncstatus.Held {
	return syncstatus.Held{Path: name, Reason: "it cannot be read: " + err.Error(), Next: "check its permissions"}
}

func notAFolder(name string) sighting {
	return sighting{
		name: name,
		held: &syncstatus.Held{
			Path:   name,
			Reason: "it is a symlink or a file, so nothing below it syncs",
			Next:   "make it a real folder",
		},
	}
}
