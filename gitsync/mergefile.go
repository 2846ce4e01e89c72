package gitsync

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/state"
)

// version is a file on one side of a merge. The zero version is absent.
type version struct {
	exists  bool
	content []byte
}

func (v version) equals(other version) bool {
	return v.exists == other.exists && bytes.Equal(v.content, other.content)
}

func (v version) hash() objects.Hash {
	if !v.exists {
		return objects.Hash{}
	}
	return objects.Sum(v.content)
}

// sides is one state file in the merge base, in HEAD, in the working tree and on the remote.
type sides struct {
	path                     string
	base, head, working, tip version
	live                     bool // working comes from the disk
	history                  *history
}

// merged is what a state file is to be on the remote.
type merged struct {
	version
	path           string
	mode           filemode.FileMode // if it is empty, the file keeps the one it has
	changed        bool              // against the tip
	added, removed int
	unfinished     bool
	unread         bool    // it is too large, so version is unknown and it stays as it is
	lost           version // the local version, if the remote's won
	held           *state.Held
}

func (s *Syncer) versionAt(commit objects.Hash, path string) (version, error) {
	entry, err := s.objects.Find(commit, path)
	if err != nil {
		return version{}, err
	}
	return s.versionOf(entry)
}

func (s *Syncer) versionOf(entry objects.Entry) (version, error) {
	if !entry.IsFile() {
		return version{}, nil
	}
	content, err := s.objects.Blob(entry.Hash)
	return version{true, content}, err
}

// sidesOf reads a file's committed sides. Until the caller knows better, the working file is the head's.
func (s *Syncer) sidesOf(at position, path string) (sides, error) {
	// Sides that are alike share their content, which may be large.
	read := map[objects.Entry]version{}
	sideIn := func(commit objects.Hash) (version, error) {
		entry, err := s.objects.Find(commit, path)
		if side, known := read[entry]; known || err != nil {
			return side, err
		}
		read[entry], err = s.versionOf(entry)
		return read[entry], err
	}
	base, baseErr := sideIn(at.base)
	head, headErr := sideIn(at.head)
	tip, tipErr := sideIn(at.tip)
	f := sides{path: path, history: at.history, base: base, head: head, working: head, tip: tip}
	return f, cmp.Or(baseErr, headErr, tipErr)
}

// readWorking makes a file on disk the working side.
func (f *sides) readWorking(file worktree.File, conversion worktree.Conversion) {
	f.live = true
	f.working = version{file.Exists, conversion.ToBlob(file.Content)}
	if bytes.Equal(file.Content, f.head.content) {
		f.working.content = file.Content // the blob has CRLF too
	}
}

func (f sides) keepingTip() merged { return merged{version: f.tip, path: f.path} }

func (f sides) holding(reason, next string) merged {
	m := f.keepingTip()
	m.held = &state.Held{Path: f.path, Reason: reason, Next: next}
	return m
}

// unread holds a file of which some commit has a version that is too large to read.
func unread(path string) merged {
	return merged{path: path, unread: true, held: &state.Held{
		Path:   path,
		Reason: "a committed version of it is " + objects.ErrTooLarge.Error(),
		Next:   "commit it, then run `git pull --rebase`; split it into smaller files, and publish those with git",
	}}
}

func (f sides) removalHeld(what string) *state.Held {
	return &state.Held{
		Path:   f.path,
		Reason: "the removal of " + what + " stays a local edit",
		Next:   "publish it with `hubsync push --allow-deletes`, or undo it with `git restore` after a push",
	}
}

// mayDelete reports whether the policy lets the absence of the working file through.
func (f sides) mayDelete(policy merge.Removals) bool {
	return policy == merge.AllRemovals || policy == merge.CommittedRemovals && !f.head.exists
}

// mergeFile applies the rules for one state file.
func (s *Syncer) mergeFile(ctx context.Context, at position, f sides, policy merge.Removals) (merged, error) {
	held, err := s.heldForFilter(ctx, f.path)
	if err != nil || held != nil {
		return merged{version: f.tip, path: f.path, held: held}, err
	}
	mergeSides := s.mergeRecords
	if merge.FormatOf(f.path) == merge.None {
		mergeSides = s.mergeDocument
	}
	m, err := mergeSides(ctx, f, policy)
	if err != nil {
		return m, err
	}
	return s.admit(at, f, m)
}

// admit notes whether a merged file is a change, and holds one that the remote must not get.
func (s *Syncer) admit(at position, f sides, m merged) (merged, error) {
	m.changed = !m.equals(f.tip)
	if !m.changed || !m.exists {
		return m, nil
	}
	if len(m.content) > worktree.MaxFileBytes {
		m = f.keepingTip()
		m.held = new(worktree.TooLarge(f.path))
		return m, nil
	}
	if f.tip.exists {
		return m, nil
	}
	if problem := state.NameProblem(f.path); problem != "" {
		return f.holding(problem, "rename it"), nil
	}
	obstacle, err := s.objects.Obstacle(at.tip, f.path)
	if obstacle != "" {
		return f.holding(fmt.Sprintf("its name clashes with %s on %s", obstacle, s.remote), "rename it"), nil
	}
	return m, err
}

// heldForFilter holds a file whose blobs are not its text, such as one that git encrypts.
func (s *Syncer) heldForFilter(ctx context.Context, path string) (*state.Held, error) {
	conversions, err := s.worktree.Conversions(ctx, []string{path})
	if filter := conversions[path].Filter; filter != "" {
		return &state.Held{
			Path:   path,
			Reason: "hubsync cannot write a file with the attribute " + filter,
			Next:   "commit and push it with git",
		}, nil
	}
	return nil, err
}

func (s *Syncer) recordInput(ctx context.Context, f sides) (merge.Input, error) {
	takenBack, err := s.countTakenBack(ctx, f)
	return merge.Input{
		Format: merge.FormatOf(f.path), Redactor: s.redactor, Live: f.live, History: s.versions(ctx, f.history, f.path),
		Base: f.base.content, Head: f.head.content, Working: f.working.content, Tip: f.tip.content, TakenBack: takenBack,
	}, err
}

// updatedRecords returns what a working file of records becomes when HEAD moves to the tip.
func (s *Syncer) updatedRecords(ctx context.Context, f sides) (merge.Outcome, error) {
	input, err := s.recordInput(ctx, f)
	if err != nil {
		return merge.Outcome{}, err
	}
	return merge.Update(input)
}

func (s *Syncer) mergeRecords(ctx context.Context, f sides, policy merge.Removals) (merged, error) {
	input, err := s.recordInput(ctx, f)
	if err != nil {
		return merged{}, err
	}
	outcome, err := merge.Publish(input, policy)
	if err != nil {
		return merged{}, err
	}
	m := merged{path: f.path, added: outcome.Added, removed: outcome.Removed, unfinished: outcome.Unfinished}
	m.version = version{f.tip.exists || len(outcome.Content) > 0, outcome.Content}
	switch deleted := !f.working.exists && (f.base.exists || f.head.exists); {
	case deleted && outcome.Exhausted && f.mayDelete(policy):
		m.version = version{}
	case outcome.Held > 0:
		m.held = f.removalHeld(text.Count(outcome.Held, "record"))
	case deleted && f.head.exists && f.tip.exists && outcome.Exhausted:
		m.held = f.removalHeld("the file")
	case !m.exists && f.working.exists && !f.base.exists && !outcome.Unfinished:
		// A file without records is published once, but not again after the remote has removed it.
		steps, err := f.history.load(ctx)
		m.exists = len(steps[f.path]) == 0
		return m, err
	}
	return m, nil
}
