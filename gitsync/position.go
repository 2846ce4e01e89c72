package gitsync

import (
	"context"
	"errors"
	"fmt"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
)

// position is the three commits that every merge starts from. Any may be zero.
type position struct {
	head, tip objects.Hash
	base      objects.Hash // their merge base
	history   *history     // of the remote, after the base
}

func (s *Syncer) newPosition(base, head, tip objects.Hash, paths ...string) position {
	return position{head: head, tip: tip, base: base, history: s.newHistory(base, tip, paths...)}
}

func (p position) isAhead() bool  { return p.head != p.base }
func (p position) isBehind() bool { return p.tip != p.base }

// locate finds where the checkout stands against tip. The history covers the paths, or all if none is given.
func (s *Syncer) locate(ctx context.Context, tip objects.Hash, paths ...string) (position, error) {
	head, err := s.objects.Resolve("HEAD")
	if err != nil {
		return position{}, err
	}
	base, err := s.objects.MergeBase(head, tip)
	if err != nil {
		return position{}, err
	}
	if base.IsZero() && !head.IsZero() && !tip.IsZero() && s.remote.IsShallow() {
		return position{}, hint.With(fmt.Errorf("this shallow clone lacks the history that joins HEAD to %s", s.remote),
			"run `git fetch --unshallow %s`", s.hub.Config.Remote)
	}
	at := s.newPosition(base, head, tip, paths...)
	return at, s.checkHoldsNothingDropped(ctx, at)
}

// errOffBranch is in the chain of the error for a checkout that is on another branch, or on none.
var errOffBranch = errors.New("it is on")

// checkOnBranch fails unless the checkout is on the hub's branch with nothing paused.
func (s *Syncer) checkOnBranch(state git.State) error {
	next := "run `hubsync pull` when you are back on " + s.hub.Config.Branch
	switch {
	case state.Paused != "":
		return paused(state)
	case state.Branch == "":
		return hint.With(fmt.Errorf("%w no branch: HEAD is detached", errOffBranch), "%s", next)
	case state.Branch != s.hub.Config.Branch:
		return hint.With(fmt.Errorf("%w the branch %s", errOffBranch, state.Branch), "%s", next)
	}
	return nil
}

func paused(state git.State) error {
	problem := fmt.Errorf("a %s is in progress", state.Paused)
	steps := fmt.Sprintf("finish it with `git %[1]s --continue`, or give it up with `git %[1]s --abort`", state.Paused)
	switch {
	case state.Paused == "am":
		problem = errors.New("`git am` is in progress")
	case state.Paused == "bisect":
		steps = "end it with `git bisect reset`"
	case state.Paused == "rebase" && state.Branch != "":
		// A live rebase detaches HEAD. What is left of a dead one can be neither continued nor safely aborted.
		problem = errors.New("git says that a rebase is in progress, but only its folder is left over")
		steps = "clear that with `git rebase --quit`"
	}
	return hint.With(problem, "%s, then run `hubsync push`", steps)
}
