package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// takeBack removes from the working tree what the remote now has, where the checkout could not follow it.
// Left there, a new file would stop the user's `git pull`, and so would new records in an old one.
func (s *Syncer) takeBack(ctx context.Context, tip objects.Hash) error {
	err := s.takeBackChanged(ctx, tip)
	if err == nil || errors.Is(err, worktree.ErrChanged) || errors.Is(err, git.ErrIndexLocked) {
		return nil // what is being rewritten or committed is left for the next run
	}
	return hint.With(fmt.Errorf("published records are still in the working tree, and may stop `git pull`: %w", err),
		"remove the cause, then run `hubsync push`")
}

func (s *Syncer) takeBackChanged(ctx context.Context, tip objects.Hash) error {
	at, err := s.locate(ctx, tip, hub.StateDir, hub.QueueDir)
	if err != nil {
		return err
	}
	edits, err := s.planTakeBack(ctx, at)
	if err != nil {
		return err
	}
	queueEdits, err := s.planQueueTakeBack(ctx, at)
	edits = append(edits, queueEdits...)
	if err != nil || len(edits) == 0 {
		return err
	}
	// A record that git staged just now would look like a removal once it has left the file.
	unlock, err := s.lockIndex(ctx, min(s.hub.Config.Sync.LockWait, time.Second))
	if err != nil {
		return err
	}
	defer unlock()
	edits, err = s.withoutStaged(ctx, at.head, edits)
	if err != nil {
		return err
	}
	if head, err := s.objects.Resolve("HEAD"); err != nil || head != at.head {
		return err
	}
	if err := swapStore(s.hub).Apply(edits); err != nil {
		return err
	}
	return s.noteTakenBack(ctx, at.history, edits)
}

func (s *Syncer) planTakeBack(ctx context.Context, at position) ([]worktree.Edit, error) {
	scan, err := s.worktree.Scan(ctx, at.head, s.hub.PublishedPaths())
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(scan.Changed))
	conversions, err := s.worktree.Conversions(ctx, paths)
	if err != nil {
		return nil, err
	}
	var edits []worktree.Edit
	for _, path := range paths {
		if conversions[path].Filter != "" {
			continue
		}
		edit, err := s.takeBackFile(ctx, at, path, conversions[path])
		// Nothing of a file that is too large has been published.
		if err != nil && !errors.Is(err, objects.ErrTooLarge) {
			return nil, err
		}
		edits = append(edits, edit...)
	}
	return edits, nil
}

// planQueueTakeBack undoes in the work queue what wrk has published and also written here.
// On another branch, where nobody pulls the hub's, the items stay within reach.
func (s *Syncer) planQueueTakeBack(ctx context.Context, at position) ([]worktree.Edit, error) {
	if branch, err := s.objects.Resolve(s.remote.BranchRef()); err != nil || branch != at.head {
		return nil, err
	}
	steps, err := at.history.load(ctx)
	if err != nil {
		return nil, err
	}
	var edits []worktree.Edit
	for path, versions := range steps {
		if !hub.Within(path, hub.QueueDir) || !filepath.IsLocal(path) {
			continue
		}
		committed, err := s.versionAt(at.head, path)
		if err != nil {
			return nil, err
		}
		file, err := s.worktree.Read(path)
		working := version{file.Exists, file.Content}
		published := slices.ContainsFunc(versions, func(st step) bool { return st.after == working.hash() })
		if err == nil && published && !working.equals(committed) && (file.Exists || !s.worktree.IsSparse()) {
			edits = append(edits, worktree.Edit{
				Path: path, Existed: file.Exists, Seen: file.Content, Perm: permissions(file, objects.Change{}),
				Content: committed.content, Remove: !committed.exists,
			})
		}
	}
	if len(edits) == 0 {
		return nil, nil
	}
	if state, err := s.repo.State(ctx); err != nil || state.Branch != s.hub.Config.Branch {
		return nil, err
	}
	return edits, nil
}

// withoutStaged leaves out the files that the user has staged, which are theirs to commit.
func (s *Syncer) withoutStaged(ctx context.Context, head objects.Hash, edits []worktree.Edit) ([]worktree.Edit, error) {
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.Path)
	}
	index, err := s.worktree.Index(ctx, paths)
	return slices.DeleteFunc(edits, func(edit worktree.Edit) bool {
		committed, err := s.objects.Find(head, edit.Path)
		return err != nil || index[edit.Path].Unmerged || index[edit.Path].Hash != committed.Hash
	}), err
}

// takeBackFile returns the edit for one file, if it needs one.
func (s *Syncer) takeBackFile(
	ctx context.Context, at position, path string, conversion worktree.Conversion,
) ([]worktree.Edit, error) {
	file, err := s.worktree.Read(path)
	if err != nil || !file.Exists {
		return nil, err
	}
	f, err := s.sidesOf(at, path)
	if err != nil {
		return nil, err
	}
	steps, err := f.history.load(ctx)
	if err != nil || len(steps[f.path]) == 0 {
		return nil, err
	}
	f.readWorking(file, conversion)
	var rest version
	if merge.FormatOf(f.path) == merge.None {
		rest = s.unpublishedDocument(f, steps[f.path])
	} else {
		rest, err = s.unpublishedRecords(ctx, f)
	}
	if err != nil || rest.equals(f.working) {
		return nil, err
	}
	return []worktree.Edit{{
		Path: f.path, Existed: true, Seen: file.Content, Perm: file.Perm,
		Content: conversion.ToWorking(rest.content, file.Content), Remove: !rest.exists, Original: s.holdsOriginal(f),
	}}, nil
}

// unpublishedRecords returns the head's version with those local changes that the remote has not seen.
func (s *Syncer) unpublishedRecords(ctx context.Context, f sides) (version, error) {
	// This is an update to the head itself, with the remote's history to tell what is published.
	f.base, f.tip = f.head, f.head
	outcome, err := s.updatedRecords(ctx, f)
	return version{f.head.exists || len(outcome.Content) > 0, outcome.Content}, err
}

// unpublishedDocument takes back only a file that git does not track. A tracked
// one stays an edit, since the program that edits it next must start from it.
func (s *Syncer) unpublishedDocument(f sides, steps []step) version {
	if f.head.exists {
		return f.working
	}
	redacted, err := redactFile(s.redactor, f.path, f.working.content)
	published := func(st step) bool { return st.after == objects.Sum(redacted) }
	if err == nil && slices.ContainsFunc(steps, published) {
		return version{}
	}
	return f.working
}
