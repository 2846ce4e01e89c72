package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// prefetched is a machine's files, of which some folders are being listed already.
type prefetched struct {
	FS
	listings map[string]func() ([]fs.FileInfo, error)
}

// prefetch starts to list the Recent folders all at once. A walk learns of each level only from the one above,
// and over SFTP each level takes four round trips.
func (s *Sessions) prefetch(folders []Folder) FS {
	files := prefetched{s.FS, map[string]func() ([]fs.FileInfo, error){}}
	for _, name := range s.Recent[:min(len(s.Recent), mostHandles)] {
		first, rest, _ := strings.Cut(name, "/")
		if i := slices.IndexFunc(folders, func(f Folder) bool { return f.Name == first }); i >= 0 {
			dir := path.Join(folders[i].Dirs[0], rest)
			listing := sync.OnceValues(func() ([]fs.FileInfo, error) { return s.FS.ReadDir(dir) })
			files.listings[dir] = listing
			go func() { _, _ = listing() }()
		}
	}
	return files
}

func (p prefetched) ReadDir(dir string) ([]fs.FileInfo, error) {
	if listing := p.listings[dir]; listing != nil {
		return listing()
	}
	return p.FS.ReadDir(dir)
}
