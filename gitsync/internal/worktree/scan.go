package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/syncstatus"
)

// MaxFileBytes is the size above which a state file is held.
const MaxFileBytes = 50 << 20

// Scan is how the state in the working tree differs from a commit.
type Scan struct {
	Changed map[string]File // absent files included
	Held    []syncstatus.Held
	Notices []hint.Notice
}

// TooLarge holds a file for its size.
func TooLarge(name string) syncstatus.Held {
	return syncstatus.Held{Path: name, Reason: fmt.Sprintf("it is over %d MB", MaxFileBytes>>20), Next: "split it, or move it out of the state folders"}
}

type scanner struct {
	*Tree
	Scan
	tracked map[string]objects.Entry
	found   map[string]bool // the regular files; false for whatever else was seen
	cache   *cache
}

// Scan compares the files at or below roots with head. With remember, it notes
// which are unchanged, so that the next scan need not read them.
func (t *Tree) Scan(ctx context.Context, head objects.Hash, roots []string, remember bool) (Scan, error) {
	s := scanner{Tree: t, Scan: Scan{Changed: map[string]File{}}, tracked: map[string]objects.Entry{}, found: map[string]bool{}}
	if len(roots) == 0 {
		return s.Scan, nil
	}
	tracked, err := t.Objects.Diff(objects.Hash{}, head, roots...)
	if err != nil {
		return Scan{}, err
	}
	for _, file := range tracked {
		s.tracked[file.Path] = file.To
	}
	if s.cache, err = loadCache(t.Hub); err != nil {
		return Scan{}, err
	}
	for _, root := range roots {
		s.visitRoot(root)
	}
	if err := s.dropIgnored(ctx, roots); err != nil {
		return Scan{}, err
	}
	if err := errors.Join(s.compareFound(ctx), s.addAbsent(ctx)); err != nil {
		return Scan{}, err
	}
	if remember {
		s.cache.save()
	}
	return s.Scan, nil
}

func (s *scanner) visitRoot(root string) {
	if above := s.NonFolderAbove(root); above != "" {
		if _, seen := s.found[above]; !seen {
			s.holdFolder(above)
		}
		return
	}
	switch info, err := os.Lstat(s.Hub.Path(root)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		s.holdUnreadable(root, err)
	case path.Ext(root) == "" && !info.IsDir():
		s.holdFolder(root)
	default:
		s.visit(root, info.Mode().Type())
	}
}

func (s *scanner) visit(name string, kind fs.FileMode) {
	switch {
	case IsScratch(name):
	case kind.IsRegular():
		s.found[name] = true
	case kind.IsDir():
		children, err := os.ReadDir(s.Hub.Path(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.holdUnreadable(name, err)
		}
		for _, child := range children {
			s.visit(name+"/"+child.Name(), child.Type())
		}
	default:
		if s.found[name] = false; !s.tracked[name].Exists() || s.tracked[name].IsFile() {
			s.Notices = append(s.Notices, hint.Notice{Message: name + " is a symlink or a special file, and those never sync", Next: "put a regular file there if it should"})
		}
	}
}

func (s *scanner) hold(held syncstatus.Held) {
	s.found[held.Path] = false
	s.Held = append(s.Held, held)
}

func (s *scanner) holdFolder(name string) {
	s.hold(syncstatus.Held{Path: name, Reason: "it is a symlink or a file, so nothing below it syncs", Next: "make it a real folder"})
}

func (s *scanner) holdUnreadable(name string, err error) {
	s.hold(syncstatus.Held{Path: name, Reason: "it cannot be read: " + err.Error(), Next: "check its permissions"})
}

// dropIgnored leaves out single ignored files, but fails where a whole root is ignored.
func (s *scanner) dropIgnored(ctx context.Context, roots []string) error {
	var untracked []string
	for name, regular := range s.found {
		if regular && !s.tracked[name].Exists() {
			untracked = append(untracked, name)
		}
	}
	rules, err := ignoreRules(ctx, s.Repo, untracked)
	if err != nil || len(rules) == 0 {
		return err
	}
	affected := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		s.found[name] = false
		affected[roots[slices.IndexFunc(roots, func(root string) bool { return hub.Within(name, root) })]] = true
		if slices.Contains([]string{".jsonl", ".json", ".md", ".yaml"}, path.Ext(name)) {
			s.Notices = append(s.Notices, hint.Notice{
				Message: fmt.Sprintf("%s is not published, because git ignores it: %s", name, rules[name]),
				Next:    "remove that line if it should be",
			})
		}
	}
	return CheckNotIgnored(ctx, s.Hub, slices.Sorted(maps.Keys(affected)))
}

func (s *scanner) compareFound(ctx context.Context) error {
	stamps := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.found)) {
		if s.found[name] {
			stamps[name] = s.compare(name)
		}
	}
	// What differs byte for byte may be the same to git, through line ends or a filter.
	conversions, err := s.Conversions(ctx, slices.Collect(maps.Keys(s.Changed)))
	if err != nil {
		return err
	}
	var converted []string
	for name, file := range s.Changed {
		if s.tracked[name].IsFile() && (conversions[name].Filter != "" || bytes.IndexByte(file.Content, '\r') >= 0) {
			converted = append(converted, name)
		}
	}
	hashes, err := s.Hash(ctx, converted)
	for name, hash := range hashes {
		if hash == s.tracked[name].Hash {
			s.cache.note(name, stamps[name], hash)
			delete(s.Changed, name)
		}
	}
	return err
}

// compare adds a file to the scan if it differs from the head, and returns the stamp it had before it was read.
func (s *scanner) compare(name string) string {
	tracked := s.tracked[name]
	size, stamp, err := stampOf(s.Hub.Path(name))
	if err == nil && tracked.IsFile() && s.cache.confirms(name, stamp, tracked.Hash) {
		return stamp
	}
	if err == nil && size > MaxFileBytes && !tracked.IsFile() {
		s.hold(TooLarge(name))
		return stamp
	}
	var content []byte
	if err == nil {
		content, err = os.ReadFile(s.Hub.Path(name))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		delete(s.found, name)
	case err != nil:
		s.holdUnreadable(name, err)
	case tracked.IsFile() && objects.Sum(content) == tracked.Hash:
		s.cache.note(name, stamp, tracked.Hash)
	case len(content) > MaxFileBytes:
		s.hold(TooLarge(name))
	default:
		s.Changed[name] = File{Exists: true, Content: content}
	}
	return stamp
}

func (s *scanner) addAbsent(ctx context.Context) (err error) {
	var absent []string
	for name, entry := range s.tracked {
		if entry.IsFile() && !s.wasSeen(name) && !IsScratch(name) {
			absent = append(absent, name)
		}
	}
	var index map[string]IndexEntry
	if len(absent) > 0 && s.IsSparse() {
		if index, err = s.Index(ctx, absent); err != nil {
			return err
		}
	}
	for _, name := range absent {
		if !index[name].Skipped {
			s.Changed[name] = File{}
		}
	}
	return nil
}

// wasSeen reports whether the walk came to name, or stopped above it.
func (s *scanner) wasSeen(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if _, seen := s.found[name]; seen {
			return true
		}
	}
	return false
}
