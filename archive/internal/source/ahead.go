package source

import (
	"io/fs"
	"sync"
)

// listAhead returns files that have started to list the given folders. A
// walk learns of each level only from the one above, at several round trips a
// level, so folders that are probably still there are best asked for at once.
func listAhead(files FS, folders []string) FS {
	a := &ahead{FS: files}
	for _, folder := range folders[:min(len(folders), foldersAtOnce)] {
		listing := sync.OnceValues(func() ([]fs.FileInfo, error) { return files.ReadDir(folder) })
		if _, twice := a.listings.LoadOrStore(folder, listing); !twice {
			go func() { _, _ = listing() }()
		}
	}
	return a
}

type ahead struct {
	FS
	listings sync.Map
}

func (a *ahead) ReadDir(dir string) ([]fs.FileInfo, error) {
	if listing, ok := a.listings.LoadAndDelete(dir); ok {
		return listing.(func() ([]fs.FileInfo, error))()
	}
	return a.FS.ReadDir(dir)
}
