package gitsync

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
)

// applyWork returns the tree of onto with those changes of a commit that are not state.
func (s *Syncer) applyWork(
	ctx context.Context, commit *object.Commit, work []objects.Change, onto objects.Hash,
) (objects.Hash, error) {
	edits := map[string]objects.Entry{}
	var overlap []string
	for _, change := range work {
		current, err := s.objects.Find(onto, change.Path)
		if err != nil {
			return onto, err
		}
		edits[change.Path] = change.To
		if current != change.From {
			overlap = append(overlap, change.Path)
		}
	}
	if len(overlap) == 0 {
		if tree, err := s.objects.Edit(onto, edits); !errors.Is(err, objects.ErrCollision) {
			return tree, err
		}
	}
	listing, err := s.mergeTrees(ctx, parentOf(commit), edits, onto)
	switch {
	case git.Exited(err, 1) && len(listing) > 1:
		return onto, s.byHand("%.7s (%s) conflicts with %s in %s", commit.Hash, subjectOf(commit), s.remote,
			text.List(slices.Compact(listing[1:]), 20))
	case git.Exited(err, 128), git.Exited(err, 129):
		return onto, s.byHand(
			"%.7s (%s) and %s both change %s, and this git cannot merge them in memory (that takes git 2.38): %s", commit.Hash,
			subjectOf(commit), s.remote, text.List(overlap, 20), text.Cut(text.Line(err.Error()), 200))
	case err != nil:
		return onto, err
	}
	return plumbing.NewHash(listing[0]), nil
}

// mergeTrees has git's own merge, which follows renames, join base-with-edits
// and onto. It returns the merged tree's name and then the conflicting paths.
func (s *Syncer) mergeTrees(
	ctx context.Context, base objects.Hash, edits map[string]objects.Entry, onto objects.Hash,
) ([]string, error) {
	// merge-tree finds the base from history, so the three trees get one of their own.
	standIn := func(root objects.Hash, edits map[string]objects.Entry, parents ...objects.Hash) (objects.Hash, error) {
		tree, err := s.objects.Edit(root, edits)
		if err != nil {
			return tree, err
		}
		nobody := object.Signature{Name: "hubsync", Email: "hubsync", When: s.hub.Now()}
		return s.objects.WriteCommit(&object.Commit{Author: nobody, Committer: nobody, TreeHash: tree, ParentHashes: parents})
	}
	root, err := standIn(base, nil)
	if err != nil {
		return nil, err
	}
	ours, oursErr := standIn(onto, nil, root)
	theirs, theirsErr := standIn(base, edits, root)
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return nil, err
	}
	listing, err := s.repo.Do(ctx, git.Request{Args: []string{
		"-c", "merge.directoryRenames=false", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z",
		ours.String(), theirs.String(),
	}})
	return git.Fields(listing), err
}
