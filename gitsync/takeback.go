package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/swap"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
)

// takeBack removes from the working tree what the remote now has, where the checkout could not follow it.
// Left there, a new file would stop the user's `git pull`, and so would new records in an old one.
func (p *pusher) takeBack(ctx context.Context, tip objects.Hash) error {
	err := p.takeBackChanged(ctx, tip)
	if err == nil || errors.Is(err, swap.ErrChanged) {
		return nil // what is being rewritten is left for the next run
	}
	return hint.With(fmt.Errorf("published records are still in the working tree, and may stop `git pull`: %w", err),
		"remove the cause, then run `hubsync push`")
}

func (p *pusher) takeBackChanged(ctx context.Context, tip objects.Hash) error {
	paths := slices.Sorted(maps.Keys(p.scan.Changed))
	if len(paths) == 0 {
		return nil
	}
	base, baseErr := p.objects.MergeBase(p.at.head, tip)
	index, indexErr := p.worktree.Index(ctx, paths)
	conversions, conversionsErr := p.worktree.Conversions(ctx, paths)
	if err := errors.Join(baseErr, indexErr, conversionsErr); err != nil {
		return err
	}
	at := p.newPosition(base, p.at.head, tip, hub.StateDir)
	var edits []swap.Edit
	for _, path := range paths {
		f, err := p.sidesOf(at, path)
		if err != nil {
			return err
		}
		// What the user has staged is theirs to commit.
		if index[path].Unmerged || index[path].Hash != f.head.hash() || conversions[path].Filter != "" {
			continue
		}
		edit, err := p.takeBackFile(ctx, f, conversions[path])
		if err != nil {
			return err
		}
		edits = append(edits, edit...)
	}
	if head, err := p.objects.Resolve("HEAD"); err != nil || head != at.head {
		return err
	}
	return swapStore(p.hub).Apply(edits)
}

// takeBackFile returns the edit for one file, if it needs one.
func (s *Syncer) takeBackFile(ctx context.Context, f sides, conversion worktree.Conversion) ([]swap.Edit, error) {
	file, err := s.worktree.Read(f.path)
	if err != nil || !file.Exists {
		return nil, err
	}
	steps, err := f.history.load(ctx)
	if err != nil || len(steps[f.path]) == 0 {
		return nil, err
	}
	f.readWorking(file, conversion)
	var rest version
	if merge.FormatOf(f.path) == merge.None {
		rest, err = s.unpublishedDocument(f, steps[f.path])
	} else {
		rest, err = s.unpublishedRecords(ctx, f)
	}
	if err != nil || rest.equals(f.working) {
		return nil, err
	}
	return []swap.Edit{{
		Path: f.path, Existed: true, Seen: file.Content, Perm: file.Perm,
		Content: conversion.ToWorking(rest.content, file.Content), Remove: !rest.exists, Original: s.holdsOriginal(f),
	}}, nil
}

// unpublishedRecords returns the head's version with those local changes that the remote has not seen.
func (s *Syncer) unpublishedRecords(ctx context.Context, f sides) (version, error) {
	// This is settling on the head itself, with the remote's history to tell what is published.
	f.base, f.tip = f.head, f.head
	outcome, err := merge.Settle(s.recordInput(ctx, f))
	return version{f.head.exists || len(outcome.Content) > 0, outcome.Content}, err
}

// unpublishedDocument takes back only a file that git does not track. A tracked
// one stays an edit, since the program that edits it next must start from it.
func (s *Syncer) unpublishedDocument(f sides, steps []step) (version, error) {
	if f.head.exists {
		return f.working, nil
	}
	redacted, err := redactFile(s.redactor, f.path, f.working.content)
	published := func(st step) bool { return st.after == objects.Sum(redacted) }
	if err == nil && slices.ContainsFunc(steps, published) {
		return version{}, nil
	}
	return f.working, nil
}
