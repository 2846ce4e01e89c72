package followed

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
)

const (
	maxFileBytes = 256 << 10
	maxFiles     = 1000

	// conflictMark comes after the whole name of a second version, so that no agent takes it for one of its files.
	conflictMark = ".conflict-"
	// keepFile stays in a hub's folder whose last file was removed, which tells it from one that was lost.
	keepFile = ".gitkeep"
)

// File is one version of a file. The zero File is absent.
type File struct {
	Exists     bool
	Content    string
	Executable bool
}

// listing is a folder on one side.
type listing struct {
	exists  bool
	files   map[string]File
	skipped map[string]error // files that cannot be read, and links to anything
}

// original returns the name of the file that name is a second version of, or else name itself.
func original(name string) string {
	if at := strings.LastIndex(name, conflictMark); at > 0 && !strings.ContainsAny(name[at+1:], "./") {
		return name[:at]
	}
	return name
}

// list reads the files that f includes from dir in tree.
func (f Folder) list(tree fs.FS, dir string) (listing, error) {
	l := listing{files: map[string]File{}, skipped: map[string]error{}}
	if _, err := fs.Stat(tree, dir); errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	l.exists = true
	return l, fs.WalkDir(tree, dir, func(full string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(full, dir+"/")
		isHidden := strings.HasPrefix(path.Base(full), ".")
		switch {
		case err != nil, full == dir:
			return err
		case entry.IsDir() && isHidden:
			return fs.SkipDir
		case entry.IsDir(), isHidden:
		case !entry.Type().IsRegular():
			l.skipped[name] = errors.New("it is a symlink or a special file")
		case !f.Includes(original(name)):
		case len(l.files) == maxFiles:
			return fmt.Errorf("it has over %d files", maxFiles)
		default:
			if file, err := read(tree, full); err != nil {
				l.skipped[name] = err
			} else {
				l.files[name] = file
			}
		}
		return nil
	})
}

// skips reports whether name, or a link on the way to it, was not read.
func (l listing) skips(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if l.skipped[name] != nil {
			return true
		}
	}
	return false
}

func read(tree fs.FS, name string) (File, error) {
	info, err := fs.Stat(tree, name)
	if err != nil {
		return File{}, err
	}
	if info.Size() > maxFileBytes {
		return File{}, files.TooLarge{Limit: maxFileBytes}
	}
	content, err := files.ReadFile(tree, name, maxFileBytes)
	return File{Exists: true, Content: string(content), Executable: info.Mode()&0o100 != 0}, err
}

func namesIn(sides ...map[string]File) (names []string) {
	for _, side := range sides {
		names = slices.AppendSeq(names, maps.Keys(side))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// removalsFirst puts the names that a side lacks before the others, so that a file can be renamed to another case.
func removalsFirst(names []string, side map[string]File) []string {
	var absent, present []string
	for _, name := range names {
		if side[name].Exists {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	return append(absent, present...)
}
