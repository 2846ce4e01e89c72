package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// noticeRemovals tells of the records that the user's unpushed commits remove.
// That is easily done unawares, by reverting a commit that had swept some up.
func (s *Syncer) noticeRemovals(ctx context.Context, at position) error {
	steps, err := s.unpushed(at).load(ctx)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		for _, st := range steps[path] {
			if !isState(path) || !holdsRecords(path) || len(st.before) != 1 {
				continue
			}
			if err := s.noticeRemoval(path, st); err != nil && !errors.Is(err, objects.ErrTooLarge) {
				return err
			}
		}
	}
	return nil
}

func (s *Syncer) noticeRemoval(path string, st step) error {
	commit, err := s.objects.Commit(st.commit)
	if err != nil {
		return err
	}
	before, beforeErr := s.objects.Find(parentOf(commit), path)
	after, afterErr := s.objects.Find(st.commit, path)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	removed, err := s.countLost(objects.Change{Path: path, From: after, To: before}, after)
	if removed > 0 {
		s.notify(hint.Notice{
			Message: fmt.Sprintf("your commit %.7s (%s) removes %s from %s",
				commit.Hash, subjectOf(commit), text.Count(removed, "record"), path),
			Next: fmt.Sprintf("if that is not meant, `git show %.12s -- %s` lists what to append to the file again",
				commit.Hash, path),
		})
	}
	return err
}
