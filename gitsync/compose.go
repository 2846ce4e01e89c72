package gitsync

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/hub/state"
)

// compose merges every state file that this machine publishes and has changed.
func (s *Syncer) compose(
	ctx context.Context, at position, scan worktree.Scan, policy merge.Removals,
) ([]merged, error) {
	paths, err := s.locallyChanged(at, scan)
	if err != nil {
		return nil, err
	}
	conversions, err := s.worktree.Conversions(ctx, paths)
	if err != nil {
		return nil, err
	}
	var files []merged
	created := state.Names{}
	for _, path := range paths {
		f, err := s.sidesOf(at, path)
		if file, changed := scan.Changed[path]; changed {
			f.working = version{file.Exists, conversions[path].ToBlob(file.Content)}
			f.live = true
		}
		var m merged
		if err == nil {
			m, err = s.mergeFile(ctx, at, f, policy)
		}
		if errors.Is(err, objects.ErrTooLarge) {
			m = unread(path)
		} else if err != nil {
			return nil, err
		}
		if m.exists && !f.tip.exists {
			if twin := created.Clash(path); twin != "" {
				m = f.holding("its name differs only in case from "+twin, "rename it")
			} else {
				created.Add(path)
			}
		}
		files = append(files, m)
	}
	return files, nil
}

// locallyChanged lists the state files that differ from the base, in the head or in the working tree.
func (s *Syncer) locallyChanged(at position, scan worktree.Scan) ([]string, error) {
	paths := slices.Collect(maps.Keys(scan.Changed))
	if roots := s.hub.PublishedPaths(); len(roots) > 0 {
		committed, err := s.objects.Diff(at.base, at.head, roots...)
		if err != nil {
			return nil, err
		}
		for _, file := range committed {
			if (file.From.IsFile() || file.To.IsFile()) && !worktree.IsScratch(file.Path) {
				paths = append(paths, file.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// treeWith stores the tree that root becomes with the files, and reports whether that is a change.
func (s *Syncer) treeWith(root objects.Hash, files []merged) (tree objects.Hash, changed bool, err error) {
	edits := map[string]objects.Entry{}
	for _, m := range files {
		entry, err := s.objects.Find(root, m.path)
		switch {
		case err != nil, m.unread:
		case !m.exists && entry.IsFile():
			edits[m.path] = objects.Entry{}
		case m.exists && (entry.Hash != m.hash() || m.mode != filemode.Empty && m.mode != entry.Mode):
			edits[m.path], err = s.objects.WriteFile(m.content, objects.Entry{Mode: cmp.Or(m.mode, entry.Mode)})
		}
		if err != nil {
			return objects.Hash{}, false, err
		}
	}
	if len(edits) == 0 {
		return root, false, nil
	}
	tree, err = s.objects.Edit(root, edits)
	return tree, true, err
}
