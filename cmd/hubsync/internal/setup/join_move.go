package setup

import (
	"context"
	"os"
	"strings"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// move sends the clone's history to the source if that lacks it, and then makes the source the clone's remote.
// The clone keeps its place, and so its outbox, its archive and its schedule. Every step can be repeated.
func (j *joiner) move(ctx context.Context, fetched *hub.Hub) error {
	h := j.clone
	// A push that got to the former remote after this one's copy would stay behind there.
	unlock, err := files.Lock(ctx, h.SharedPrivate("sync.lock"), h.Config.Sync.RetryFor)
	if err != nil {
		return err
	}
	defer unlock()
	tip, wasAlone := tipOf(ctx, h), project.IsAlone(h)
	if err := copyCommit(ctx, h, fetched, tip); err != nil {
		return err
	}
	syncer, err := gitsync.Open(ctx, fetched)
	if err != nil {
		return err
	}
	defer syncer.Close()
	if err := syncer.PushHistory(ctx, tip); err != nil {
		return adviceForJoin(err)
	}

	if err := renameBranch(ctx, h, j.from.branch, tip); err != nil {
		return err
	}
	for _, key := range boundSettings() {
		_, _ = git.Repo{Dir: h.Root}.Run(ctx, "config", "--unset-all", key) // git fails for a key that is not set
	}
	if err := j.from.connect(ctx, h.Root); err != nil {
		return err
	}
	if wasAlone && !j.from.alone {
		return os.RemoveAll(h.Root + bareSuffix) // the clone and the new remote both have all of it
	}
	return nil
}

// copyCommit gives one repository a commit of another, with its history.
func copyCommit(ctx context.Context, from, to *hub.Hub, commit string) error {
	_, err := git.Repo{Dir: to.Root}.Run(ctx,
		"-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", from.Root, commit)
	return err
}

// renameBranch puts the clone on the branch of that name, whose newest commit on the remote is tip.
func renameBranch(ctx context.Context, h *hub.Hub, branch, tip string) error {
	if branch == h.Config.Branch {
		return nil
	}
	repo, renamed := git.Repo{Dir: h.Root}, h.Config
	renamed.Branch = branch
	updates := "update " + renamed.TrackingRef() + " " + tip + "\nupdate " + renamed.FetchedRef() + " " + tip + "\n"
	// A clone that was never checked out has no HEAD to keep.
	if head, err := repo.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
		updates += "update refs/heads/" + branch + " " + head + "\n"
	}
	request := git.Request{Args: []string{"update-ref", "--stdin"}, Stdin: strings.NewReader(updates)}
	if _, err := repo.Do(ctx, request); err != nil {
		return err
	}
	if err := trackBranch(ctx, repo, branch); err != nil {
		return err
	}
	return setLocal(h.Root, branch, "branch")
}

// hasUnlistedProject reports whether a hub that never left this machine once listed a project that it no longer does.
// Its history then names a private project, and must stay here.
func hasUnlistedProject(ctx context.Context, h *hub.Hub) bool {
	if !project.IsAlone(h) {
		return false
	}
	tip := tipOf(ctx, h)
	commits, err := git.Repo{Dir: h.Root}.Run(ctx, "rev-list", tip, "--", hub.ConfigFile)
	now := configAt(ctx, h, tip).Projects
	for commit := range strings.FieldsSeq(commits) {
		for name, then := range configAt(ctx, h, commit).Projects {
			if listed, still := now[name]; !still || then.Remote != "" && listed.Remote != then.Remote {
				return true
			}
		}
	}
	return err != nil
}
