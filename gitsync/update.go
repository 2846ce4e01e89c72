package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/hint"
)

// updater moves the checkout from its head to the tip.
type updater struct {
	*Syncer
	at        position
	changes   map[string]objects.Change // every path that the remote touched, even if it changed it back
	steps     map[string][]step
	spellings map[string][]string // the changed paths by their lower case; a rename can give one several

	edits    []worktree.Edit          // working files that hubsync writes itself
	losers   []merged                 // documents that these edits overwrite
	index    map[string]objects.Entry // index entries that it sets itself
	forGit   []string                 // paths that git is to update
	outdated map[string]objects.Entry // those of them that need it, and the version they are at
	guarded  []string                 // paths that must have nothing staged

	unfinished map[string]string // see unfinishedCheckout
	cutShort   []string          // the outdated paths that it left missing or half written
	from, to   objects.Hash      // trees of the outdated paths, as they are and as they are to be
}

// errHeadMoved means that the user's git got to the checkout first, so that the update has to start over.
var errHeadMoved = errors.New("your own git keeps moving HEAD")

// update brings the checkout to tip, or notes in the result what blocks that.
// If the user's commits were replayed, replayed is the head whose commits the tip has copies of.
func (s *Syncer) update(ctx context.Context, r *run, tip, replayed objects.Hash) error {
	r.Commit = commitName(tip)
	r.compared = true
	if err := s.adoptPatterns(tip); err != nil {
		return err
	}
	// If this fails, the note stays and the next run tries again. The update may work all the same.
	_ = s.abandonCheckout(ctx)
	var obstacle error
	// The update starts over if a program creates or rewrites a file meanwhile, or the user's git moves HEAD.
	for range 5 {
		at, err := s.locate(ctx, tip)
		if err != nil {
			return err
		}
		obstacle = s.advance(ctx, r, at, replayed)
		if !errors.Is(obstacle, worktree.ErrChanged) && !errors.Is(obstacle, errHeadMoved) {
			break
		}
	}
	r.UpToDate = obstacle == nil
	r.elsewhere = errors.Is(obstacle, errOffBranch) && s.hub.InWorktree()
	if obstacle != nil {
		r.Blocked = &hint.Notice{
			Message: fmt.Sprintf("this checkout stays behind %s: %v", s.remote, obstacle),
			Next:    cmp.Or(hint.Next(obstacle), "remove the cause, then run `hubsync pull`"),
		}
	}
	return context.Cause(ctx)
}

// advance changes the files first, then the index and HEAD last, so that a run killed at any step can be repeated.
func (s *Syncer) advance(ctx context.Context, r *run, at position, replayed objects.Hash) error {
	if !at.isBehind() {
		return s.track(ctx, "update", at.tip)
	}
	// HEAD is checked before the lock is taken, so that hubsync never takes it in the middle of the user's rebase.
	if err := s.checkHead(ctx, at, replayed); err != nil {
		return err
	}
	u := &updater{Syncer: s, at: at, index: map[string]objects.Entry{}, outdated: map[string]objects.Entry{}}
	if err := u.findChanges(ctx); err != nil {
		return err
	}
	index, err := s.draftIndex(ctx)
	if err != nil {
		return err
	}
	defer index.release()
	planErr := u.plan(ctx)
	var drafting errgroup.Group
	if planErr == nil {
		drafting.Go(func() error { return index.set(ctx, u.index) })
	}
	// HEAD is checked again under the lock. That comes after the plan, since a git that has just released the lock
	// may still be about to move HEAD.
	err = cmp.Or(s.checkMayAdvance(ctx, at, replayed), planErr)
	if err == nil {
		err = u.beginCheckOut()
	}
	if err := cmp.Or(err, drafting.Wait()); err != nil {
		return err
	}
	if err := u.checkOut(ctx, index); err != nil {
		return err
	}
	// The rest is quick. Left undone after Ctrl-C, it would stop the user's `git pull`.
	ctx = context.WithoutCancel(ctx)
	if err := u.writeState(ctx, r); err != nil {
		return err
	}
	// Some commands, such as git switch --create, move HEAD without the lock.
	if err := s.checkHead(ctx, at, replayed); err != nil {
		return errors.Join(err, u.undoCheckOut(ctx, index))
	}
	return u.moveHead(ctx, r, index)
}

// checkHead is checkMayAdvance without the question about paused commands, which git is slow to answer in a large tree.
func (s *Syncer) checkHead(ctx context.Context, at position, replayed objects.Hash) error {
	onBranch, err := s.hub.OnBranch(ctx)
	if err == nil && onBranch && s.checkCommit(at, replayed) == nil {
		return nil
	}
	return s.checkMayAdvance(ctx, at, replayed) // which says what is in the way
}

func (s *Syncer) checkMayAdvance(ctx context.Context, at position, replayed objects.Hash) error {
	state, err := s.repo.State(ctx)
	if err != nil {
		return err
	}
	if err := s.checkOnBranch(state); err != nil {
		return err
	}
	return s.checkCommit(at, replayed)
}

func (s *Syncer) checkCommit(at position, replayed objects.Hash) error {
	if head, err := s.objects.Resolve("HEAD"); err != nil || head != at.head {
		return cmp.Or(err, errHeadMoved)
	}
	if at.isAhead() && at.head != replayed {
		return hint.With(errors.New("it has unpushed commits"),
			"run `hubsync push` to publish them, or `git pull --rebase --autostash`")
	}
	return nil
}

// plan works out every change, and fails if something of the user's is in the way.
func (u *updater) plan(ctx context.Context) (err error) {
	u.unfinished, err = u.readUnfinished()
	if err != nil {
		return err
	}
	if err := u.planFiles(ctx); err != nil {
		return err
	}
	return u.checkWayIsClear(ctx)
}

func (u *updater) moveHead(ctx context.Context, r *run, index *lockedIndex) error {
	if err := index.commit(); err != nil {
		return err
	}
	if err := u.track(ctx, "update", u.at.tip, refMove{u.remote.BranchRef(), u.at.head, u.at.tip}); err != nil {
		return err
	}
	_ = os.Remove(u.hub.Private(checkoutFile)) // it names a head that is past now
	r.Received = u.received(r)
	return nil
}

func (u *updater) findChanges(ctx context.Context) (err error) {
	u.steps, err = u.at.history.load(ctx)
	if err != nil {
		return err
	}
	changes, err := u.objects.Diff(u.at.head, u.at.tip)
	if err != nil {
		return err
	}
	u.changes = map[string]objects.Change{}
	u.spellings = map[string][]string{}
	for _, change := range changes {
		folded := strings.ToLower(change.Path)
		u.changes[change.Path] = change
		u.spellings[folded] = append(u.spellings[folded], change.Path)
	}
	for path := range u.steps {
		if _, changed := u.changes[path]; !changed {
			entry, err := u.objects.Find(u.at.tip, path)
			if err != nil {
				return err
			}
			if !entry.IsFolder() {
				u.changes[path] = objects.Change{Path: path, From: entry, To: entry}
			}
		}
	}
	return nil
}

func (u *updater) paths() []string { return slices.Sorted(maps.Keys(u.changes)) }

// writeState writes the files that hubsync merges itself.
func (u *updater) writeState(ctx context.Context, r *run) error {
	unlock, err := u.lockFlags(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := keepConflicts(u.hub, u.losers); err != nil {
		return err
	}
	for _, m := range u.losers {
		r.conflict(m.path)
	}
	// The edits bring in the records that were taken back.
	if err := os.RemoveAll(u.hub.Private(takenBackFile)); err != nil {
		return err
	}
	return swapStore(u.hub).Apply(u.edits)
}

// received lists what changed in the checkout other than by its own push.
func (u *updater) received(r *run) []string {
	own := map[string]bool{}
	for _, file := range r.Published {
		own[file.Path] = len(u.steps[file.Path]) <= 1
	}
	return slices.DeleteFunc(append([]string{}, u.paths()...),
		func(path string) bool { return own[path] || u.changes[path].From == u.changes[path].To })
}
