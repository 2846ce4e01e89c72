package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"hubsync/internal/hub/state"
)

// foundFile is anything that a walk found, other than a folder that it could enter.
type foundFile struct {
	name    string
	regular bool
	held    *state.Held
}

// walk starts to list what is at or below the roots, all at once, and returns a function that waits for the list.
func (t *Tree) walk(roots []string) func() []foundFile {
	found := make([][]foundFile, len(roots))
	var walkers sync.WaitGroup
	for i, root := range roots {
		walkers.Go(func() { found[i] = t.walkRoot(root) })
	}
	return func() []foundFile {
		walkers.Wait()
		// Several roots can be below the same symlink.
		return slices.CompactFunc(slices.Concat(found...), func(a, b foundFile) bool { return a.name == b.name })
	}
}

func (t *Tree) walkRoot(root string) []foundFile {
	if above := t.NonFolderAbove(root); above != "" {
		return []foundFile{notAFolder(above)}
	}
	info, err := os.Lstat(t.Hub.Path(root))
	switch {
	case err != nil:
		return appendFailure(nil, root, err)
	case path.Ext(root) == "" && !info.IsDir():
		return []foundFile{notAFolder(root)}
	}
	return appendFound(nil, root, t.Hub.Path(root), info.Mode().Type())
}

func appendFound(found []foundFile, name, file string, kind fs.FileMode) []foundFile {
	switch {
	case IsScratch(name):
		return found
	case kind.IsDir():
		children, err := os.ReadDir(file)
		for _, child := range children {
			found = appendFound(found, name+"/"+child.Name(), file+string(filepath.Separator)+child.Name(), child.Type())
		}
		return appendFailure(found, name, err)
	}
	return append(found, foundFile{name: name, regular: kind.IsRegular()})
}

func appendFailure(found []foundFile, name string, err error) []foundFile {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return found
	}
	return append(found, foundFile{name: name, held: new(unreadable(name, err))})
}

func unreadable(name string, err error) state.Held {
	return state.Held{Path: name, Reason: "it cannot be read: " + err.Error(), Next: "check its permissions"}
}

func notAFolder(name string) foundFile {
	return foundFile{
		name: name,
		held: &state.Held{
			Path:   name,
			Reason: "it is a symlink or a file, so nothing below it syncs",
			Next:   "make it a real folder",
		},
	}
}
