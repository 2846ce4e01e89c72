package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"hubsync/gitsync/internal/merge"
	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// replay is what became of the user's unpushed commits.
type replay struct {
	head     objects.Hash // the last of them, if all are in top
	top      objects.Hash // the tip with the commits on it
	subjects []string
	lost     []merged // state in them that lost to the remote's
	refusal  *hint.Notice
}

// unfaithful is a reason to leave the commits to the user.
type unfaithful struct{ why, next string }

func (u unfaithful) Error() string { return u.why }

func (s *Syncer) byHand(format string, args ...any) error {
	return unfaithful{
		fmt.Sprintf(format, args...),
		fmt.Sprintf("run `git pull --rebase --autostash %s %s`, resolve what git asks about, and push again",
			s.hub.Config.Remote, s.hub.Config.Branch),
	}
}

func isState(path string) bool { return hub.Within(path, hub.SyncedPaths()...) }

func (s *Syncer) unpushed(at position) *history {
	return s.newPosition(at.base, at.base, at.head, hub.StateDir).history
}

func (s *Syncer) unpushedSubjects(ctx context.Context, at position) ([]string, error) {
	commits, err := s.unpushedCommits(ctx, at)
	var subjects []string
	for _, commit := range commits {
		subjects = append(subjects, subjectOf(commit))
	}
	return subjects, err
}

func (s *Syncer) unpushedCommits(ctx context.Context, at position) ([]*object.Commit, error) {
	return s.readCommits(ctx, s.unpushed(at))
}

func (s *Syncer) readCommits(ctx context.Context, h *history) ([]*object.Commit, error) {
	names, err := h.commits(ctx)
	if err != nil {
		return nil, err
	}
	commits := make([]*object.Commit, len(names))
	for i, name := range names {
		commits[i], err = s.objects.Commit(name)
		if err != nil {
			return nil, err
		}
	}
	return commits, nil
}

func subjectOf(commit *object.Commit) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	return subject
}

func parentOf(commit *object.Commit) objects.Hash {
	if len(commit.ParentHashes) == 0 {
		return objects.Hash{}
	}
	return commit.ParentHashes[0]
}

// replayCommits rebases the user's commits onto the tip, in memory.
func (s *Syncer) replayCommits(ctx context.Context, at position) (replay, error) {
	if !at.isBehind() {
		// Commits that need neither moving nor redacting keep their names and signatures.
		if clean, err := s.isPublishable(ctx, at); err != nil {
			return replay{}, err
		} else if clean {
			subjects, err := s.unpushedSubjects(ctx, at)
			return replay{head: at.head, top: at.head, subjects: subjects}, err
		}
	}
	r := replayer{Syncer: s, at: at, replay: replay{head: at.head, top: at.tip}, losers: map[string]merged{}}
	err := r.run(ctx)
	if reason, ok := errors.AsType[unfaithful](err); ok {
		return replay{refusal: notReplayed(reason.why, reason.next)}, nil
	}
	r.lost = slices.Collect(maps.Values(r.losers))
	return r.replay, err
}

// isPublishable reports whether the state in the unpushed commits may be published as it is.
func (s *Syncer) isPublishable(ctx context.Context, at position) (bool, error) {
	steps, err := s.unpushed(at).load(ctx)
	if err != nil {
		return false, err
	}
	for path, versions := range steps {
		for _, st := range versions {
			if !isState(path) || st.after.IsZero() {
				continue
			}
			if clean, err := s.isPublishableStep(path, st); err != nil || !clean {
				return false, err
			}
		}
	}
	return true, nil
}

func (s *Syncer) isPublishableStep(path string, st step) (bool, error) {
	after, err := s.versionAt(st.commit, path)
	if err != nil || !after.exists || worktree.IsScratch(path) || worktree.NameProblem(path) != "" ||
		len(after.content) > worktree.MaxFileBytes {
		return false, err
	}
	format := merge.FormatOf(path)
	if format == merge.None {
		redacted, err := redactFile(s.redactor, path, after.content)
		return err == nil && after.equals(version{true, redacted}) && !text.HasConflict(text.Clean(after.content)), nil
	}
	// What a merge takes from either parent was checked in that parent, or is on the remote.
	var before []byte
	for _, blob := range st.before {
		content, err := s.objects.Blob(blob)
		if err != nil {
			return false, err
		}
		before = append(append(before, text.Clean(content)...), '\n')
	}
	return merge.IsPublishable(format, s.redactor, before, after.content), nil
}

type replayer struct {
	*Syncer
	replay
	at     position
	twins  map[string]*object.Commit // the remote's new commits, by authorship
	losers map[string]merged
}

func authorship(commit *object.Commit) string {
	return fmt.Sprint(commit.Author.String(), commit.Author.When.Unix(), commit.Message)
}

func (r *replayer) run(ctx context.Context) error {
	commits, err := r.unpushedCommits(ctx, r.at)
	if err != nil {
		return err
	}
	arrived, err := r.readCommits(ctx, r.at.history)
	if err != nil {
		return err
	}
	r.twins = map[string]*object.Commit{}
	for _, commit := range arrived {
		r.twins[authorship(commit)] = commit
	}
	if i := slices.IndexFunc(commits, func(commit *object.Commit) bool { return len(commit.ParentHashes) > 1 }); i >= 0 {
		return r.byHand("%.7s (%s) is a merge, which cannot be replayed faithfully", commits[i].Hash, subjectOf(commits[i]))
	}
	for _, commit := range commits {
		if err := r.pick(ctx, commit); err != nil {
			return err
		}
	}
	return nil
}

// pick puts one commit on top. One that has nothing left to change is dropped, as git rebase does.
func (r *replayer) pick(ctx context.Context, commit *object.Commit) error {
	changes, err := r.objects.Diff(parentOf(commit), commit.Hash)
	if err != nil {
		return err
	}
	work := slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return isState(c.Path) })
	tree, err := r.objects.Edit(r.top, nil)
	if err != nil {
		return err
	}
	published, err := r.wasPublished(ctx, commit, work)
	if err != nil {
		return err
	}
	before := tree
	if !published {
		tree, err = r.applyWork(ctx, commit, work, r.top)
		if err != nil {
			return err
		}
	}
	tree, err = r.applyState(ctx, commit, changes, tree, published)
	if err != nil {
		return err
	}
	if tree == before && (published || len(changes) > 0) {
		return nil
	}
	var settings []string
	if commit.Encoding != "" {
		settings = append(settings, "i18n.commitEncoding="+string(commit.Encoding))
	}
	r.subjects = append(r.subjects, subjectOf(commit))
	r.top, err = r.commitTree(ctx, tree, r.top, commit.Message, settings, "GIT_AUTHOR_NAME="+commit.Author.Name,
		"GIT_AUTHOR_EMAIL="+commit.Author.Email, "GIT_AUTHOR_DATE="+gitDate(commit.Author.When))
	return err
}

// wasPublished recognises a commit that an earlier push replayed without getting to settle.
func (r *replayer) wasPublished(ctx context.Context, commit *object.Commit, work []objects.Change) (bool, error) {
	twin, found := r.twins[authorship(commit)]
	if !found {
		return false, nil
	}
	// An amended commit has the same authorship, so the changes have to agree too.
	again, err := r.applyWork(ctx, commit, work, parentOf(twin))
	if _, conflicts := errors.AsType[unfaithful](err); conflicts {
		return false, nil
	} else if err != nil {
		return false, err
	}
	differences, err := r.objects.Diff(again, twin.Hash)
	return !slices.ContainsFunc(differences, func(c objects.Change) bool { return !isState(c.Path) }), err
}

// applyState merges the state files that a commit changed. Each is merged against
// the remote's tip, as if the commit were the head, so no record is counted twice.
func (r *replayer) applyState(
	ctx context.Context,
	commit *object.Commit,
	changes []objects.Change,
	tree objects.Hash,
	published bool,
) (objects.Hash, error) {
	at := r.at
	at.head = commit.Hash
	var paths []string
	changes = slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return !isState(c.Path) })
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	// One lookup for all files saves a process for each.
	if _, err := r.worktree.Conversions(ctx, paths); err != nil {
		return tree, err
	}
	var files []merged
	for _, change := range changes {
		if worktree.IsScratch(change.Path) {
			if !change.To.Exists() {
				files = append(files, merged{path: change.Path})
			}
			continue
		}
		f, err := r.sidesOf(at, change.Path)
		if err != nil {
			return tree, err
		}
		m := f.holding("it is not a regular file", "remove it")
		if change.To.IsFile() || change.From.IsFile() && !change.To.Exists() {
			m, err = r.mergeFile(ctx, at, f, merge.CommittedRemovals)
			if err != nil {
				return tree, err
			}
		}
		if m.held != nil {
			return tree, unfaithful{
				fmt.Sprintf("%.7s (%s) has %s, and %s", commit.Hash, subjectOf(commit), m.path, m.held.Reason),
				m.held.Next + "; that commit must be amended for hubsync to replay it",
			}
		}
		if delete(r.losers, m.path); m.lost.exists && !published {
			r.losers[m.path] = m
		}
		files = append(files, m)
	}
	tree, _, err := r.treeWith(tree, files)
	return tree, err
}
