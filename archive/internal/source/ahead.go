package source

import (
	"io/fs"
	"sync"
)

// ListAhead returns a source that has started to list the given folders. A
// walk learns of each level only from the one above, at several round trips a
// level, so folders that are probably still there are best asked for at once.
func ListAhead(source Source, folders []string) Source {
	a := &ahead{Source: source}
	for _, folder := range folders[:min(len(folders), foldersAtOnce)] {
		listing := sync.OnceValues(func() ([]fs.FileInfo, error) { return source.ReadDir(folder) })
		if _, twice := a.listings.LoadOrStore(folder, listing); !twice {
			go func() { _, _ = listing() }()
		}
	}
	return a
}

type ahead struct {
	Source
	listings sync.Map
}

func (a *ahead) ReadDir(dir string) ([]fs.FileInfo, error) {
	if listing, ok := a.listings.LoadAndDelete(dir); ok {
		return listing.(func() ([]fs.FileInfo, error))()
	}
	return a.Source.ReadDir(dir)
}
