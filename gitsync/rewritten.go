package gitsync

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/kballard/go-shellquote"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/transport"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// A force-push is either a mistake or the purge of something private, and only a person knows which.

// checkContinues fails if tip has dropped commits of an earlier tip, until the user's git has followed it.
func (s *Syncer) checkContinues(ctx context.Context, earlier, tip objects.Hash) error {
	base, err := s.objects.MergeBase(earlier, tip)
	// After `git fetch --depth`, a shallow clone lacks the commits that join the two.
	if err != nil || base == earlier || base.IsZero() && s.remote.IsShallow() {
		return err
	}
	followed, err := s.userHasFollowed(earlier, tip)
	if err != nil {
		return err
	}
	if !followed {
		return s.rewritten(ctx, earlier, tip)
	}
	dropped, err := s.describeDropped(ctx, earlier, tip)
	if err != nil {
		return err
	}
	// No ref of hubsync's may keep alive what was purged.
	if _, err := s.repo.Run(ctx, "update-ref", "-d", transport.IncomingRef); err != nil {
		return err
	}
	notice := hint.Notice{
		Message: fmt.Sprintf("the history of %s was rewritten, which dropped %s", s.remote, dropped),
		Next:    "to publish that again, run " + s.restoringSteps(earlier) + "; to let it go, just run `hubsync pull`",
	}
	// This run may have nobody to tell.
	return state.UpdateSyncStatus(s.hub, func(status *state.SyncStatus) { status.Dropped = &notice })
}

// userHasFollowed reports whether the user's git has fetched the new history, and HEAD holds nothing that it dropped.
func (s *Syncer) userHasFollowed(earlier, tip objects.Hash) (bool, error) {
	head, headErr := s.objects.Resolve("HEAD")
	tracked, trackedErr := s.objects.Resolve(s.remote.TrackingRef())
	if err := errors.Join(headErr, trackedErr); err != nil {
		return false, err
	}
	inherited, baseErr := s.objects.MergeBase(head, earlier)
	headIsClean, cleanErr := s.objects.IsAncestor(inherited, tip)
	inNew, newErr := s.objects.IsAncestor(tracked, tip)
	inOld, oldErr := s.objects.IsAncestor(tracked, earlier)
	return headIsClean && inNew && (tracked == tip || !inOld), errors.Join(baseErr, cleanErr, newErr, oldErr)
}

// checkHoldsNothingDropped fails if HEAD, on whatever branch, has commits that the remote
// once had and has dropped. They look unpushed, and publishing their state would undo the rewrite.
func (s *Syncer) checkHoldsNothingDropped(ctx context.Context, at position) error {
	if !at.isAhead() || at.tip.IsZero() {
		return nil
	}
	tracked, err := s.objects.Resolve(s.remote.TrackingRef())
	if err != nil || tracked.IsZero() {
		return err
	}
	name, err := s.repo.Run(ctx, "merge-base", "--fork-point", s.remote.TrackingRef(), at.head.String())
	if git.Exited(err, 1) {
		return nil // the reflog does not reach back that far
	} else if err != nil {
		return err
	}
	fork := plumbing.NewHash(name)
	// The user's git may have just fetched or pushed past the tip.
	tracked, err = s.objects.Resolve(s.remote.TrackingRef())
	inTip, tipErr := s.objects.IsAncestor(fork, at.tip)
	inTracked, trackedErr := s.objects.IsAncestor(fork, tracked)
	if err := errors.Join(err, tipErr, trackedErr); err != nil || inTip || inTracked {
		return err
	}
	return s.rewritten(ctx, fork, at.tip)
}

func (s *Syncer) rewritten(ctx context.Context, earlier, tip objects.Hash) error {
	dropped, err := s.describeDropped(ctx, earlier, tip)
	if err != nil {
		return err
	}
	state, err := s.repo.State(ctx)
	if err != nil {
		return err
	}
	remote := s.hub.Config.Remote
	if base, err := s.objects.MergeBase(earlier, tip); err == nil && base.IsZero() && s.config.IsOn(hub.JoinedSetting) {
		return hint.With(fmt.Errorf("%s has another history now, which lacks %s", s.remote, dropped),
			"if a machine began a new hub while the branch was missing, add this one to it with "+
				"`hubsync -C %[2]s join --branch %[1]s`; if the history was purged, follow that with "+
				"`%[3]s pull --rebase --autostash %[4]s %[1]s`",
			s.hub.Config.Branch, shellquote.Join(s.hub.Root), s.gitHere(), remote)
	}
	accept := fmt.Sprintf("`%s pull --rebase --autostash %s %s`", s.gitHere(), remote, s.hub.Config.Branch)
	restore := "follow that with "
	if state.Branch != s.hub.Config.Branch {
		accept += " on this branch, and again on " + s.hub.Config.Branch
		restore = "follow that, on " + s.hub.Config.Branch + ", with "
	}
	next := fmt.Sprintf("to let that go, run %s; to publish it again, %s%s", accept, restore, s.restoringSteps(earlier))
	if setting := "remote." + remote + ".pushurl"; s.config.Get(setting) != "" {
		next = "first check that git's " + setting + " leads to the repository that is fetched from; then, " + next
	}
	return hint.With(
		fmt.Errorf("the history of %s was rewritten, which dropped %s; hubsync neither forces it back nor follows it unasked",
			s.remote, dropped),
		"%s", next)
}

func (s *Syncer) restoringSteps(earlier objects.Hash) string {
	return fmt.Sprintf("`%[1]s merge --autostash --no-edit %.12[2]s` and `%[1]s push %[3]s %[4]s`",
		s.gitHere(), earlier.String(), s.hub.Config.Remote, s.hub.Config.Branch)
}

// gitHere starts a git command in advice. Nobody works in the clone of a joined hub, so that has to be named.
func (s *Syncer) gitHere() string {
	if s.config.IsOn(hub.JoinedSetting) {
		return "git -C " + shellquote.Join(s.hub.Root)
	}
	return "git"
}

// describeDropped names the records, work items and other files that an earlier tip had gained and that tip lacks.
func (s *Syncer) describeDropped(ctx context.Context, earlier, tip objects.Hash) (string, error) {
	base, err := s.objects.MergeBase(earlier, tip)
	if err != nil {
		return "", err
	}
	commits, commitsErr := s.newHistory(base, earlier).commits(ctx)
	changes, changesErr := s.objects.Diff(base, earlier)
	if err := errors.Join(commitsErr, changesErr); err != nil {
		return "", err
	}
	var state, others []string
	for _, change := range changes {
		now, err := s.objects.Find(tip, change.Path)
		switch {
		case err != nil:
			return "", err
		case now == change.To:
		case holdsRecords(change.Path):
			lost, err := s.countLost(change, now)
			if errors.Is(err, objects.ErrTooLarge) {
				state = append(state, "a change to "+change.Path)
			} else if err != nil {
				return "", err
			}
			if lost > 0 {
				state = append(state, text.Count(lost, "record")+" in "+change.Path)
			}
		case hub.Within(change.Path, hub.QueueDir) && path.Ext(change.Path) == ".md" && change.To.Exists():
			state = append(state, "the work item "+change.Path)
		default:
			others = append(others, "a change to "+change.Path)
		}
	}
	description := text.Count(len(commits), "commit")
	if all := slices.Concat(state, others); len(all) > 0 {
		description += " with " + text.List(all, 20)
	}
	return description, nil
}

// countLost counts the records that a change added to a file and that its version now does not have.
func (s *Syncer) countLost(change objects.Change, now objects.Entry) (int, error) {
	before, beforeErr := s.versionOf(change.From)
	after, afterErr := s.versionOf(change.To)
	current, currentErr := s.versionOf(now)
	if err := errors.Join(beforeErr, afterErr, currentErr); err != nil {
		return 0, err
	}
	outcome, err := merge.Publish(merge.Input{
		Format: merge.FormatOf(change.Path), Redactor: s.redactor,
		Base: before.content, Head: before.content, Working: after.content, Tip: current.content,
	}, merge.NoRemovals)
	return outcome.Added, err
}
