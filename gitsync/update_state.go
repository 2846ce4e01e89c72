package gitsync

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
)

// planFiles works out the new state files, and leaves every other path to git.
// State is not left to git, which would drop a line appended while it writes.
func (u *updater) planFiles(ctx context.Context) error {
	paths := u.paths()
	conversions, err := u.worktree.Conversions(ctx,
		slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !u.mayMerge(path) }))
	if err != nil {
		return err
	}
	for _, path := range paths {
		planned := false
		if u.mayMerge(path) && conversions[path].Filter == "" {
			planned, err = u.planFile(ctx, u.changes[path], conversions[path])
			if errors.Is(err, objects.ErrTooLarge) {
				planned = false
			} else if err != nil {
				return err
			}
		}
		if planned {
			u.index[path] = u.changes[path].To
		} else {
			u.forGit = append(u.forGit, path)
		}
	}
	return nil
}

func (u *updater) mayMerge(path string) bool {
	change := u.changes[path]
	plain := func(entry objects.Entry) bool { return entry.IsFile() || !entry.Exists() }
	// git knows what to do about a name that would leave the checkout, or that changes only its case.
	ordinary := fs.ValidPath(path) && filepath.IsLocal(path) && len(u.spellings[strings.ToLower(path)]) < 2
	return (isState(path) || u.isFlagsFile(change)) && plain(change.From) && plain(change.To) && ordinary
}

func (u *updater) planFile(
	ctx context.Context, change objects.Change, conversion worktree.Conversion,
) (planned bool, err error) {
	file, err := u.worktree.Read(change.Path)
	if errors.Is(err, worktree.ErrNotAFile) ||
		err == nil && !file.Exists && (u.worktree.IsSparse() || !isState(change.Path)) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	f, err := u.sidesOf(u.at, change.Path)
	if err != nil {
		return false, err
	}
	f.readWorking(file, conversion)
	var updated version
	switch {
	case !isState(f.path):
		u.guarded = append(u.guarded, f.path)
		updated, err = u.updateFlags(ctx, f)
	case worktree.IsScratch(f.path):
		// One that was committed by mistake follows the remote, unless this machine is using it.
		return file.Exists && !f.working.equals(f.head), nil
	case f.working.equals(f.head) && !u.at.isAhead():
		updated = f.tip
	case merge.FormatOf(f.path) == merge.None:
		updated, err = u.updateDocument(ctx, f)
	default:
		updated, err = u.updateRecords(ctx, f)
	}
	if err == nil && !updated.equals(f.working) {
		u.edits = append(u.edits, worktree.Edit{
			Path: f.path, Existed: file.Exists, Seen: file.Content, Perm: permissions(file, change),
			Content: conversion.ToWorking(updated.content, file.Content), Remove: !updated.exists, Original: u.holdsOriginal(f),
		})
	}
	return true, err
}

func permissions(file worktree.File, change objects.Change) fs.FileMode {
	perm := fs.FileMode(0o666)
	if file.Exists {
		perm = file.Perm
	}
	switch {
	case file.Exists && change.From.Mode == change.To.Mode:
		return perm
	case change.To.Mode == filemode.Executable:
		return perm | perm&0o444>>2
	}
	return perm &^ 0o111
}

// holdsOriginal reports whether the working file has text that was, or would be, redacted on its way out.
func (s *Syncer) holdsOriginal(f sides) bool {
	if !f.working.exists || f.working.equals(f.base) {
		return false
	}
	if format := merge.FormatOf(f.path); format != merge.None {
		return !merge.IsPublishable(format, s.redactor, f.base.content, f.working.content)
	}
	return true
}

func (u *updater) updateRecords(ctx context.Context, f sides) (version, error) {
	outcome, err := u.updatedRecords(ctx, f)
	switch {
	case !f.working.exists && f.head.exists && outcome.Exhausted:
		return version{}, err
	case !f.tip.exists && len(outcome.Content) == 0:
		return version{}, err
	}
	return version{true, outcome.Content}, err
}

func (u *updater) updateDocument(ctx context.Context, f sides) (version, error) {
	if !f.working.exists {
		if f.tip.equals(f.head) {
			return version{}, nil
		}
		return f.tip, nil
	}
	m, err := u.mergeDocument(ctx, f, merge.NoRemovals)
	switch {
	case err != nil:
		return version{}, err
	case m.held != nil && f.tip.equals(f.head):
		return f.working, nil
	case m.held != nil:
		m.lost = f.working
	case !m.equals(f.tip):
		// It is not published yet, so what is private in it stays, unless there was something to merge.
		if redacted, _ := redactFile(u.redactor, f.path, f.working.content); bytes.Equal(redacted, m.content) {
			return f.working, nil
		}
	}
	if m.lost.exists {
		u.losers = append(u.losers, m)
	}
	return m.version, nil
}
