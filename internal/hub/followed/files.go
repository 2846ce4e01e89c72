package followed

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

const (
	maxFileBytes = 256 << 10
	maxFiles     = 5000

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

	// These are found only on this machine.
	leftAlone   map[string]string // files and folders, with the reason
	interrupted []string          // files that a killed run had renamed in order to replace them
	staged      []string          // temporary files, which a killed run may have left
}

// Original returns the name of the file that name is a second version of, or else name itself.
func Original(name string) string {
	if at := strings.LastIndex(name, conflictMark); at > 0 && !strings.ContainsAny(name[at+1:], "./") {
		return name[:at]
	}
	return name
}

// listHere reads this machine's side.
func (f Folder) listHere() (l listing, err error) {
	if f.Store != nil {
		l.files, l.exists, err = f.Store.Read()
	} else {
		l, err = f.list(os.DirFS(f.Dir), ".", f.Leaves)
	}
	l.exists = l.exists && (f.Marker == "" || files.Exists(f.Marker))
	return l, err
}

// list reads the files that f includes from dir in tree. Leaves may be nil.
func (f Folder) list(tree fs.FS, dir string, leaves func(string) string) (listing, error) {
	l := listing{files: map[string]File{}, skipped: map[string]error{}, leftAlone: map[string]string{}}
	if _, err := fs.Stat(tree, dir); errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	l.exists = true
	err := fs.WalkDir(tree, dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == dir {
			return err
		}
		name := strings.TrimPrefix(full, dir+"/")
		base, isHidden := strings.CutPrefix(entry.Name(), ".")
		isIgnored := isHidden || f.Enters != nil && !f.Enters(name) && !f.Includes(Original(name))
		if leaves != nil && !isIgnored {
			if why := leaves(name); why != "" {
				l.leftAlone[name], isIgnored = why, true
			}
		}
		switch {
		case entry.IsDir() && isIgnored:
			return fs.SkipDir
		case isHidden && strings.HasSuffix(base, outgoingSuffix):
			l.interrupted = append(l.interrupted, path.Join(path.Dir(name), strings.TrimSuffix(base, outgoingSuffix)))
		case isHidden && strings.HasPrefix(base, "hubsync-") && strings.HasSuffix(base, files.TempSuffix):
			l.staged = append(l.staged, name)
		case entry.IsDir(), isIgnored:
		case !entry.Type().IsRegular():
			l.skipped[name] = errors.New("it is a symlink or a special file")
		case !f.Includes(Original(name)):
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
	return l, err
}

// skips reports whether name, or a link on the way to it, was not read.
func (l listing) skips(name string) bool {
	if l.leavesAlone(name) {
		return true
	}
	for ; name != "."; name = path.Dir(name) {
		if l.skipped[name] != nil {
			return true
		}
	}
	return false
}

// leavesAlone ignores case, since on some disks another spelling leads through the same link.
func (l listing) leavesAlone(name string) bool {
	for other := range l.leftAlone {
		if hub.Within(strings.ToLower(name), strings.ToLower(other)) {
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
