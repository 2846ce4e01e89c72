package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
)

// replayer copies the unpushed commits onto the tip, one by one.
type replayer struct {
	*Syncer
	replay
	at     position
	twins  map[string]*object.Commit // the remote's new commits, by authorship
	losers map[string]merged
}

func authorship(commit *object.Commit) string {
	return fmt.Sprint(commit.Author.String(), commit.Author.When.Unix(), commit.Message)
}

func (r *replayer) run(ctx context.Context) error {
	commits, err := r.readCommits(ctx, r.unpushed(r.at))
	if err != nil {
		return err
	}
	arrived, err := r.readCommits(ctx, r.at.history)
	if err != nil {
		return err
	}
	r.twins = map[string]*object.Commit{}
	for _, commit := range arrived {
		r.twins[authorship(commit)] = commit
	}
	isMerge := func(commit *object.Commit) bool { return len(commit.ParentHashes) > 1 }
	if i := slices.IndexFunc(commits, isMerge); i >= 0 {
		return r.byHand("%.7s (%s) is a merge, which cannot be replayed faithfully", commits[i].Hash, subjectOf(commits[i]))
	}
	for _, commit := range commits {
		if err := r.pick(ctx, commit); err != nil {
			return err
		}
	}
	return nil
}

// pick puts one commit on top. One that has nothing left to change is dropped, as git rebase does.
func (r *replayer) pick(ctx context.Context, commit *object.Commit) error {
	changes, err := r.objects.Diff(parentOf(commit), commit.Hash)
	if err != nil {
		return err
	}
	work := slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return isState(c.Path) })
	tree, err := r.objects.Edit(r.top, nil)
	if err != nil {
		return err
	}
	published, err := r.wasPublished(ctx, commit, work)
	if err != nil {
		return err
	}
	before := tree
	if !published {
		tree, err = r.applyWork(ctx, commit, work, r.top)
		if err != nil {
			return err
		}
	}
	tree, err = r.applyState(ctx, commit, changes, tree, published)
	if err != nil {
		return err
	}
	if tree == before && (published || len(changes) > 0) {
		return nil
	}
	var settings []string
	if commit.Encoding != "" {
		settings = append(settings, "i18n.commitEncoding="+string(commit.Encoding))
	}
	r.subjects = append(r.subjects, subjectOf(commit))
	r.top, err = r.commitTree(ctx, tree, r.top, commit.Message, settings, "GIT_AUTHOR_NAME="+commit.Author.Name,
		"GIT_AUTHOR_EMAIL="+commit.Author.Email, "GIT_AUTHOR_DATE="+gitDate(commit.Author.When))
	return err
}

// wasPublished recognises a commit that was replayed by a push which then failed to update the checkout.
func (r *replayer) wasPublished(ctx context.Context, commit *object.Commit, work []objects.Change) (bool, error) {
	twin, found := r.twins[authorship(commit)]
	if !found {
		return false, nil
	}
	// An amended commit has the same authorship, so the changes have to agree too.
	again, err := r.applyWork(ctx, commit, work, parentOf(twin))
	if _, conflicts := errors.AsType[notReplayable](err); conflicts {
		return false, nil
	} else if err != nil {
		return false, err
	}
	differences, err := r.objects.Diff(again, twin.Hash)
	return !slices.ContainsFunc(differences, func(c objects.Change) bool { return !isState(c.Path) }), err
}

// applyState merges the state files that a commit changed. Each is merged against
// the remote's tip, as if the commit were the head, so no record is counted twice.
func (r *replayer) applyState(
	ctx context.Context, commit *object.Commit, changes []objects.Change, tree objects.Hash, published bool,
) (objects.Hash, error) {
	at := r.at
	at.head = commit.Hash
	var paths []string
	changes = slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return !isState(c.Path) })
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	// One lookup for all files saves a process for each.
	if _, err := r.worktree.Conversions(ctx, paths); err != nil {
		return tree, err
	}
	var files []merged
	for _, change := range changes {
		if worktree.IsScratch(change.Path) {
			if !change.To.Exists() {
				files = append(files, merged{path: change.Path})
			}
			continue
		}
		f, err := r.sidesOf(at, change.Path)
		if err != nil {
			return tree, err
		}
		m := f.holding("it is not a regular file", "remove it")
		if change.To.IsFile() || change.From.IsFile() && !change.To.Exists() {
			m, err = r.mergeFile(ctx, at, f, merge.CommittedRemovals)
			if err != nil {
				return tree, err
			}
		}
		if m.held != nil {
			return tree, notReplayable{
				fmt.Sprintf("%.7s (%s) has %s, and %s", commit.Hash, subjectOf(commit), m.path, m.held.Reason),
				m.held.Next + "; that commit must be amended for hubsync to replay it",
			}
		}
		// Only the last commit that changes a file decides whether a version of it lost.
		delete(r.losers, m.path)
		if m.lost.exists && !published {
			r.losers[m.path] = m
		}
		files = append(files, m)
	}
	tree, _, err := r.treeWith(tree, files)
	return tree, err
}
