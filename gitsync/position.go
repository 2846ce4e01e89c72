package gitsync

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/git"
	"hubsync/internal/hint"
)

// position is the three commits that every merge starts from. Any may be zero.
type position struct {
	head, tip objects.Hash
	base      objects.Hash // their merge base
	history   *history     // of the remote, after the base
}

func (s *Syncer) newPosition(base, head, tip objects.Hash, paths ...string) position {
	return position{
		head:    head,
		tip:     tip,
		base:    base,
		history: &history{repo: s.repo, objects: s.objects, base: base, tip: tip, paths: paths},
	}
}

func (p position) isAhead() bool  { return p.head != p.base }
func (p position) isBehind() bool { return p.tip != p.base }

// locate finds where the checkout stands against tip. The history covers the paths, or all if none is given.
func (s *Syncer) locate(ctx context.Context, tip objects.Hash, paths ...string) (position, error) {
	head, err := s.objects.Resolve("HEAD")
	if err != nil {
		return position{}, err
	}
	base, err := s.mergeBase(ctx, head, tip)
	if err == nil && base.IsZero() && !head.IsZero() && !tip.IsZero() && s.remote.IsShallow() {
		err = hint.With(fmt.Errorf("this shallow clone lacks the history that joins HEAD to %s", s.remote),
			"run `git fetch --unshallow %s`", s.hub.Config.Remote)
	}
	return s.newPosition(base, head, tip, paths...), err
}

func (s *Syncer) mergeBase(ctx context.Context, a, b objects.Hash) (objects.Hash, error) {
	if a.IsZero() || b.IsZero() {
		return objects.Hash{}, nil
	}
	if _, straight := s.objects.Line(a, b); straight {
		return a, nil
	}
	base, err := s.repo.Run(ctx, "merge-base", a.String(), b.String())
	if git.Exited(err, 1) {
		err = nil
	}
	return plumbing.NewHash(base), err
}

func (s *Syncer) pausedOperation() *hint.Notice {
	for _, paused := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(s.hub.GitDir, paused[0])); err == nil {
			return &hint.Notice{
				Message: "a " + paused[1] + " is in progress",
				Next:    "finish or abort it, then run `hubsync push`",
			}
		}
	}
	return nil
}

// offBranch says why the checkout is not simply on the branch, or returns nil.
func (s *Syncer) offBranch(ctx context.Context) (*hint.Notice, error) {
	if paused := s.pausedOperation(); paused != nil {
		return paused, nil
	}
	ref, err := s.currentRef(ctx)
	if err != nil || ref == s.remote.BranchRef() {
		return nil, err
	}
	where := "HEAD is detached"
	if ref != "" {
		where = "it is on the branch " + strings.TrimPrefix(ref, "refs/heads/")
	}
	return &hint.Notice{Message: where, Next: "run `hubsync pull` when you are back on " + s.hub.Config.Branch}, nil
}

// currentRef returns the branch that HEAD names, or "" if it is detached.
func (s *Syncer) currentRef(ctx context.Context) (string, error) {
	ref, err := s.repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.Exited(err, 1) {
		err = nil
	}
	return ref, err
}

// checkNotRewritten fails if the branch holds commits that the remote once had
// and has dropped. They look unpushed, and publishing them would undo the rewrite.
func (s *Syncer) checkNotRewritten(ctx context.Context, at position) error {
	if !at.isAhead() || at.tip.IsZero() {
		return nil
	}
	if ref, err := s.currentRef(ctx); err != nil || ref != s.remote.BranchRef() {
		return err
	}
	fork, err := s.repo.Run(ctx, "merge-base", "--fork-point", s.remote.TrackingRef(), at.head.String())
	if git.Exited(err, 1) {
		return nil // the reflog does not reach back that far
	} else if err != nil || fork == at.base.String() {
		return err
	}
	if kept, err := s.repo.IsAncestor(ctx, fork, s.remote.TrackingRef()); err != nil || kept {
		return err
	}
	return s.remote.Rewritten()
}
