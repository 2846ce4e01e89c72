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

// settler moves the checkout from its head to the tip.
type settler struct {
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

// errHeadMoved means that the user's git got to the checkout first, so that settling has to start over.
var errHeadMoved = errors.New("your own git keeps moving HEAD")

// settle brings the checkout to tip, or notes in the result what blocks that.
// If the user's commits were replayed, replayed is the head whose commits the tip has copies of.
func (s *Syncer) settle(ctx context.Context, r *run, tip, replayed objects.Hash) error {
	r.Commit = commitName(tip)
	r.settling = true
	if err := s.adoptPatterns(tip); err != nil {
		return err
	}
	// If this fails, the note stays and the next run tries again. The update may work all the same.
	_ = s.abandonCheckout(ctx)
	var obstacle error
	// A writer that creates or rewrites a file at the wrong moment costs another look, and so does the user's git.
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
	r.Settled = obstacle == nil
	r.elsewhere = errors.Is(obstacle, errOffBranch) && s.hub.InWorktree()
	if obstacle != nil {
		r.Blocked = &hint.Notice{
			Message: fmt.Sprintf("this checkout cannot settle, and stays behind %s: %v", s.remote, obstacle),
			Next:    cmp.Or(hint.Next(obstacle), "remove the cause, then run `hubsync pull`"),
		}
	}
	return context.Cause(ctx)
}

// advance changes the files first, then the index and HEAD last, so that a run killed at any step can be repeated.
func (s *Syncer) advance(ctx context.Context, r *run, at position, replayed objects.Hash) error {
	if !at.isBehind() {
		return s.track(ctx, "settle", at.tip)
	}
	// This first look keeps hubsync from taking the lock in the middle of the user's rebase.
	if err := s.checkHead(ctx, at, replayed); err != nil {
		return err
	}
	t := &settler{Syncer: s, at: at, index: map[string]objects.Entry{}, outdated: map[string]objects.Entry{}}
	if err := t.findChanges(ctx); err != nil {
		return err
	}
	index, err := s.draftIndex(ctx)
	if err != nil {
		return err
	}
	defer index.release()
	planErr := t.plan(ctx)
	var drafting errgroup.Group
	if planErr == nil {
		drafting.Go(func() error { return index.set(ctx, t.index) })
	}
	// This look is under the lock. It comes after the plan, to give a git that has just let go time to move HEAD.
	err = cmp.Or(s.checkMayAdvance(ctx, at, replayed), planErr)
	if err == nil {
		err = t.beginCheckOut()
	}
	if err := cmp.Or(err, drafting.Wait()); err != nil {
		return err
	}
	if err := t.checkOut(ctx, index); err != nil {
		return err
	}
	if err := t.writeState(ctx, r); err != nil {
		return err
	}
	// Some commands, such as git switch --create, move HEAD without the lock.
	if err := s.checkHead(ctx, at, replayed); err != nil {
		return errors.Join(err, t.undoCheckOut(ctx, index))
	}
	return t.moveHead(ctx, r, index)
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
func (t *settler) plan(ctx context.Context) (err error) {
	t.unfinished, err = t.readUnfinished()
	if err != nil {
		return err
	}
	if err := t.planFiles(ctx); err != nil {
		return err
	}
	return t.checkWayIsClear(ctx)
}

func (t *settler) moveHead(ctx context.Context, r *run, index *lockedIndex) error {
	if err := index.commit(); err != nil {
		return err
	}
	if err := t.track(ctx, "settle", t.at.tip, refMove{t.remote.BranchRef(), t.at.head, t.at.tip}); err != nil {
		return err
	}
	_ = os.Remove(t.hub.Private(checkoutFile)) // it names a head that is past now
	r.Received = t.received(r)
	return nil
}

func (t *settler) findChanges(ctx context.Context) (err error) {
	t.steps, err = t.at.history.load(ctx)
	if err != nil {
		return err
	}
	changes, err := t.objects.Diff(t.at.head, t.at.tip)
	if err != nil {
		return err
	}
	t.changes = map[string]objects.Change{}
	t.spellings = map[string][]string{}
	for _, change := range changes {
		folded := strings.ToLower(change.Path)
		t.changes[change.Path] = change
		t.spellings[folded] = append(t.spellings[folded], change.Path)
	}
	for path := range t.steps {
		if _, changed := t.changes[path]; !changed {
			entry, err := t.objects.Find(t.at.tip, path)
			if err != nil {
				return err
			}
			if !entry.IsFolder() {
				t.changes[path] = objects.Change{Path: path, From: entry, To: entry}
			}
		}
	}
	return nil
}

func (t *settler) paths() []string { return slices.Sorted(maps.Keys(t.changes)) }

// writeState writes the files that hubsync merges itself.
func (t *settler) writeState(ctx context.Context, r *run) error {
	unlock, err := t.lockFlags(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := keepConflicts(t.hub, t.losers); err != nil {
		return err
	}
	for _, m := range t.losers {
		r.conflict(m.path)
	}
	return swapStore(t.hub).Apply(t.edits)
}

// received lists what changed in the checkout other than by its own push.
func (t *settler) received(r *run) []string {
	own := map[string]bool{}
	for _, file := range r.Published {
		own[file.Path] = len(t.steps[file.Path]) <= 1
	}
	return slices.DeleteFunc(append([]string{}, t.paths()...),
		func(path string) bool { return own[path] || t.changes[path].From == t.changes[path].To })
}
