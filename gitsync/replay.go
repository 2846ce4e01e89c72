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
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// replay is what became of the user's unpushed commits.
type replay struct {
	head     objects.Hash // the last of them, if all are in top
	top      objects.Hash // the tip with the commits on it
	subjects []string
	lost     []merged // state in them that lost to the remote's
	refusal  *hint.Notice
}

// notReplayable is a reason to leave the commits to the user.
type notReplayable struct{ why, next string }

func (u notReplayable) Error() string { return u.why }

func (s *Syncer) byHand(format string, args ...any) error {
	return notReplayable{
		fmt.Sprintf(format, args...),
		fmt.Sprintf("run `git pull --rebase --autostash %s %s`, resolve what git asks about, and push again",
			s.hub.Config.Remote, s.hub.Config.Branch),
	}
}

func isState(path string) bool { return hub.Within(path, hub.SyncedPaths()...) }

func (s *Syncer) unpushed(at position) *history {
	return s.newHistory(at.base, at.head, hub.StateDir)
}

func (s *Syncer) unpushedSubjects(ctx context.Context, at position) ([]string, error) {
	commits, err := s.readCommits(ctx, s.unpushed(at))
	var subjects []string
	for _, commit := range commits {
		subjects = append(subjects, subjectOf(commit))
	}
	return subjects, err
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
		clean, err := s.isPublishable(ctx, at)
		if err != nil && !errors.Is(err, objects.ErrTooLarge) {
			return replay{}, err
		}
		if clean {
			subjects, err := s.unpushedSubjects(ctx, at)
			return replay{head: at.head, top: at.head, subjects: subjects}, err
		}
	}
	r := replayer{Syncer: s, at: at, replay: replay{head: at.head, top: at.tip}, losers: map[string]merged{}}
	err := r.run(ctx)
	if errors.Is(err, objects.ErrTooLarge) {
		err = notReplayable{
			"they change a file that is " + err.Error(), "publish them with `git pull --rebase` and `git push`",
		}
	}
	if reason, ok := errors.AsType[notReplayable](err); ok {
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
	if err != nil || !after.exists || worktree.IsScratch(path) || state.NameProblem(path) != "" ||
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
		if before == nil {
			before = text.Clean(content)
		} else {
			before = slices.Concat(before, []byte("\n"), text.Clean(content))
		}
	}
	return merge.IsPublishable(format, s.redactor, before, after.content), nil
}
