package objects

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Entry is what a tree holds under a name. The zero Entry is nothing.
type Entry struct {
	Mode filemode.FileMode
	Hash Hash
}

// Exists reports whether the entry is something.
func (e Entry) Exists() bool { return e.Mode != filemode.Empty }

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == filemode.Regular || e.Mode == filemode.Executable }

// IsFolder reports whether the entry is a tree.
func (e Entry) IsFolder() bool { return e.Mode == filemode.Dir }

// IsSubmodule reports whether the entry names another repository's commit.
func (e Entry) IsSubmodule() bool { return e.Mode == filemode.Submodule }

// Change is a path that two trees differ in. Neither side is ever a folder.
type Change struct {
	Path     string
	From, To Entry
}

// ErrCollision means that a path would be both a file and a folder.
var ErrCollision = errors.New("a file and a folder have the same name")

type folder map[string]Entry

// folder reads a tree, or a commit's tree. So every root below may be either.
func (s *Store) folder(hash Hash) (folder, error) {
	if hash.IsZero() {
		return nil, nil
	}
	if cached, ok := s.folders.Load(hash); ok {
		return cached.(folder), nil
	}
	found, err := s.read(s.contents, hash)
	if err != nil {
		return nil, err
	}
	entries, err := s.decodeFolder(found)
	if err == nil {
		s.folders.Store(hash, entries)
	}
	return entries, err
}

func (s *Store) decodeFolder(found raw) (folder, error) {
	if found.kind == plumbing.CommitObject {
		var commit object.Commit
		if err := commit.Decode(found.encoded()); err != nil {
			return nil, err
		}
		return s.folder(commit.TreeHash)
	}
	var tree object.Tree
	if err := tree.Decode(found.encoded()); err != nil {
		return nil, err
	}
	entries := make(folder, len(tree.Entries))
	for _, entry := range tree.Entries {
		entries[entry.Name] = Entry{entry.Mode, entry.Hash}
	}
	return entries, nil
}

// Find returns what root holds at a slash-separated path.
func (s *Store) Find(root Hash, name string) (Entry, error) {
	entry := Entry{filemode.Dir, root}
	for part := range strings.SplitSeq(name, "/") {
		if !entry.IsFolder() {
			return Entry{}, nil
		}
		entries, err := s.folder(entry.Hash)
		if err != nil {
			return Entry{}, err
		}
		entry = entries[part]
	}
	return entry, nil
}

// Obstacle returns what in root keeps a regular file from being put at name on
// every system, or "": something of another kind, or a name that differs only in case.
func (s *Store) Obstacle(root Hash, name string) (string, error) {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		entries, err := s.folder(root)
		if err != nil {
			return "", err
		}
		entry, exists := entries[part]
		if !exists {
			for other := range entries {
				if strings.EqualFold(other, part) {
					return path.Join(path.Join(parts[:i]...), other), nil
				}
			}
			break
		}
		if last := i == len(parts)-1; last && !entry.IsFile() || !last && !entry.IsFolder() {
			return path.Join(parts[:i+1]...), nil
		}
		root = entry.Hash
	}
	return "", nil
}

// Diff returns the differences between two roots at or below the paths, or everywhere if none is given.
func (s *Store) Diff(from, to Hash, paths ...string) ([]Change, error) {
	var changes []Change
	if len(paths) == 0 {
		if err := s.diff("", Entry{filemode.Dir, from}, Entry{filemode.Dir, to}, &changes); err != nil {
			return nil, err
		}
	}
	for _, name := range paths {
		before, fromErr := s.Find(from, name)
		after, toErr := s.Find(to, name)
		if err := errors.Join(fromErr, toErr, s.diff(name, before, after, &changes)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

func (s *Store) diff(name string, from, to Entry, changes *[]Change) (err error) {
	if from == to {
		return nil
	}
	var before, after folder
	if from.IsFolder() {
		before, err = s.folder(from.Hash)
		if err != nil {
			return err
		}
		from = Entry{}
	}
	if to.IsFolder() {
		after, err = s.folder(to.Hash)
		if err != nil {
			return err
		}
		to = Entry{}
	}
	if from != to {
		*changes = append(*changes, Change{name, from, to})
	}
	if name != "" {
		name += "/"
	}
	for child, entry := range before {
		if entry != after[child] {
			err = errors.Join(err, s.diff(name+child, entry, after[child], changes))
		}
	}
	for child, entry := range after {
		if !before[child].Exists() {
			err = errors.Join(err, s.diff(name+child, Entry{}, entry, changes))
		}
	}
	return err
}

// Edit stores the tree that root becomes with the edits, where a zero Entry removes a file.
func (s *Store) Edit(root Hash, edits map[string]Entry) (Hash, error) {
	entries, err := s.edited(root, edits)
	if err != nil {
		return Hash{}, err
	}
	return s.writeFolder(entries)
}

func (s *Store) edited(root Hash, edits map[string]Entry) (folder, error) {
	before, err := s.folder(root)
	if err != nil {
		return nil, err
	}
	entries, below := make(folder, len(before)), map[string]map[string]Entry{}
	maps.Copy(entries, before)
	for name, entry := range edits {
		if first, rest, nested := strings.Cut(name, "/"); nested {
			if below[first] == nil {
				below[first] = map[string]Entry{}
			}
			below[first][rest] = entry
		} else if !entry.Exists() && !entries[name].IsFolder() {
			delete(entries, name)
		}
	}
	for name, edits := range below {
		if err := s.editChild(entries, name, edits); err != nil {
			return nil, err
		}
	}
	// Files come last, so that one can take the place of a folder that was just emptied.
	for name, entry := range edits {
		if entry.Exists() && !strings.Contains(name, "/") {
			if entries[name].IsFolder() {
				return nil, fmt.Errorf("%s: %w", name, ErrCollision)
			}
			entries[name] = entry
		}
	}
	return entries, nil
}

func (s *Store) editChild(entries folder, name string, edits map[string]Entry) error {
	child := entries[name]
	isOther := child.Exists() && !child.IsFolder()
	if isOther {
		child = Entry{}
	}
	edited, err := s.edited(child.Hash, edits)
	switch {
	case err != nil:
	case isOther && len(edited) > 0:
		err = fmt.Errorf("%s: %w", name, ErrCollision)
	case len(edited) > 0:
		child.Mode = filemode.Dir
		child.Hash, err = s.writeFolder(edited)
		entries[name] = child
	case !isOther:
		delete(entries, name)
	}
	return err
}

func (s *Store) writeFolder(entries folder) (Hash, error) {
	tree := &object.Tree{Entries: make([]object.TreeEntry, 0, len(entries))}
	for name, entry := range entries {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: entry.Mode, Hash: entry.Hash})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	hash, err := s.encode(tree)
	if err == nil {
		s.folders.Store(hash, entries)
	}
	return hash, err
}
