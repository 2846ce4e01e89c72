package gitsync

import (
	"context"
	"slices"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/files"
)

// A record in the working tree counts as published if the remote has added one like it. That is wrong once the
// published copy has been taken back and a program writes the same line again, so such copies are counted here.

const (
	takenBackFile    = "taken-back.json"
	takenBackVersion = 1
)

// takenBack is the repeatable records that one run took out of one file.
type takenBack struct {
	Path    string           `json:"path"`
	Commit  string           `json:"commit"` // the remote's last change to the file at that time
	Records map[string]int32 `json:"records"`
}

// readTakenBack returns the entries that count, which are those whose commit the checkout still lacks.
func (s *Syncer) readTakenBack(ctx context.Context, after *history) ([]takenBack, error) {
	entries, err := files.Load[[]takenBack](s.hub.Private(takenBackFile), takenBackVersion)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	steps, err := after.load(ctx)
	return slices.DeleteFunc(entries, func(entry takenBack) bool {
		return !slices.ContainsFunc(steps[entry.Path], func(st step) bool { return st.commit.String() == entry.Commit })
	}), err
}

func (s *Syncer) countTakenBack(ctx context.Context, f sides) (map[string]int32, error) {
	entries, err := s.readTakenBack(ctx, f.history)
	counts := map[string]int32{}
	for _, entry := range entries {
		if entry.Path == f.path {
			for record, n := range entry.Records {
				counts[record] += n
			}
		}
	}
	return counts, err
}

// noteTakenBack must follow the edits. Noted before them, a record would be published twice after a crash.
func (s *Syncer) noteTakenBack(ctx context.Context, after *history, edits []worktree.Edit) error {
	steps, err := after.load(ctx)
	if err != nil {
		return err
	}
	var added []takenBack
	for _, edit := range edits {
		if versions := steps[edit.Path]; merge.FormatOf(edit.Path) == merge.Lines {
			if records := merge.Repeatable(s.redactor, edit.Content, edit.Seen); len(records) > 0 {
				added = append(added, takenBack{edit.Path, versions[len(versions)-1].commit.String(), records})
			}
		}
	}
	entries, err := s.readTakenBack(ctx, after)
	if err != nil || len(added) == 0 {
		return err
	}
	return files.Save(s.hub.Private(takenBackFile), takenBackVersion, append(entries, added...))
}
