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

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/process"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// MaxFileBytes is the size above which a state file is held.
const MaxFileBytes = 50 << 20

// Scan is how the state in the working tree differs from a commit.
type Scan struct {
	Changed map[string]File // absent files included
	Held    []state.Held
	Notices []hint.Notice
}

// TooLarge holds a file for its size.
func TooLarge(name string) state.Held {
	return state.Held{
		Path:   name,
		Reason: fmt.Sprintf("it is over %d MB", MaxFileBytes>>20),
		Next:   "split it, or move it out of the state folders",
	}
}

// Ignored holds a file of records for the rule by which git ignores it.
func Ignored(name, rule string) state.Held {
	return state.Held{
		Path:   name,
		Reason: "git ignores it: " + rule,
		Next:   "remove that line, or move the file out of the state folders",
	}
}

type scanner struct {
	*Tree
	Scan
	tracked map[string]objects.Entry
	seen    map[string]bool
}

// Scan compares the files at or below roots with head.
func (t *Tree) Scan(ctx context.Context, head objects.Hash, roots []string) (Scan, error) {
	s := scanner{Tree: t, Scan: Scan{Changed: map[string]File{}}}
	if len(roots) == 0 {
		return s.Scan, nil
	}
	walked := t.walk(roots)
	err := s.load(head, roots)
	found := walked()
	if err != nil {
		return Scan{}, err
	}
	files, err := s.withoutIgnored(ctx, s.regularFiles(found), roots)
	if err != nil {
		return Scan{}, err
	}
	if err := errors.Join(s.compareAll(ctx, files), s.addAbsent(ctx)); err != nil {
		return Scan{}, err
	}
	return s.Scan, nil
}

func (s *scanner) load(head objects.Hash, roots []string) error {
	tracked, err := s.Objects.Diff(objects.Hash{}, head, roots...)
	if err != nil {
		return err
	}
	s.tracked, s.seen = make(map[string]objects.Entry, len(tracked)), make(map[string]bool, len(tracked))
	for _, file := range tracked {
		s.tracked[file.Path] = file.To
	}
	return nil
}

// regularFiles returns the regular files among those found, and reports the others.
func (s *scanner) regularFiles(found []foundFile) []foundFile {
	return slices.DeleteFunc(found, func(file foundFile) bool {
		s.seen[file.name] = true
		switch {
		case file.held != nil:
			s.Held = append(s.Held, *file.held)
		case !file.regular && (!s.tracked[file.name].Exists() || s.tracked[file.name].IsFile()):
			s.Notices = append(s.Notices, hint.Notice{
				Message: file.name + " is a symlink or a special file, and those never sync",
				Next:    "put a regular file there if it should",
			})
		}
		return !file.regular
	})
}

// withoutIgnored leaves out single ignored files, but fails where a whole root is ignored.
func (s *scanner) withoutIgnored(ctx context.Context, files []foundFile, roots []string) ([]foundFile, error) {
	var untracked []string
	for _, file := range files {
		if !s.tracked[file.name].Exists() {
			untracked = append(untracked, file.name)
		}
	}
	rules, err := s.Repo.IgnoreRules(ctx, untracked)
	if err != nil || len(rules) == 0 {
		return files, err
	}
	affected := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		affected[roots[slices.IndexFunc(roots, func(root string) bool { return hub.Within(name, root) })]] = true
		if merge.FormatOf(name) != merge.None {
			s.Held = append(s.Held, Ignored(name, rules[name]))
		} else if slices.Contains([]string{".json", ".md", ".yaml"}, path.Ext(name)) {
			s.Notices = append(s.Notices, hint.Notice{
				Message: fmt.Sprintf("%s is not published, because git ignores it: %s", name, rules[name]),
				Next:    "remove that line if it should be",
			})
		}
	}
	files = slices.DeleteFunc(files, func(file foundFile) bool { return rules[file.name] != "" })
	return files, checkNotIgnored(ctx, s.Hub, slices.Sorted(maps.Keys(affected)))
}

func (s *scanner) compareAll(ctx context.Context, files []foundFile) error {
	cache := state.OpenStatCache(s.Hub.Private("unchanged-state"))
	defer cache.Save()
	unchanged, err := process.Map(ctx, files, func(file foundFile) bool {
		tracked, path := s.tracked[file.name], s.Hub.Path(file.name)
		return tracked.IsFile() &&
			cache.Holds(path, tracked.Hash.String(), func() bool { return s.isBlob(path, tracked.Hash) })
	})
	if err != nil {
		return err
	}
	for i, file := range files {
		if !unchanged[i] {
			s.read(file.name)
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
			delete(s.Changed, name)
		}
	}
	return err
}

// isBlob reports whether a file has the content of a blob. It reads a huge file only if the sizes agree.
func (s *scanner) isBlob(path string, blob objects.Hash) bool {
	if info, err := os.Lstat(path); err == nil && info.Size() > MaxFileBytes {
		if size, err := s.Objects.Size(blob); err != nil || size != info.Size() {
			return false
		}
	}
	return objects.SumFile(path) == blob
}

// read adds a file to those that have changed, or else holds it.
func (s *scanner) read(name string) {
	content, err := files.ReadPath(s.Hub.Path(name), MaxFileBytes)
	_, isTooLarge := errors.AsType[files.TooLarge](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		delete(s.seen, name)
	case isTooLarge:
		s.Held = append(s.Held, TooLarge(name))
	case err != nil:
		s.Held = append(s.Held, unreadable(name, err))
	case !s.tracked[name].IsFile() || objects.Sum(content) != s.tracked[name].Hash:
		s.Changed[name] = File{Exists: true, Content: content}
	}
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
		index, err = s.Index(ctx, absent)
		if err != nil {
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
		if s.seen[name] {
			return true
		}
	}
	return false
}
