package gitsync

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// commitFiles returns a commit of the files on parent, or parent if it has them already.
func (s *Syncer) commitFiles(
	ctx context.Context, parent objects.Hash, files []merged, message string,
) (objects.Hash, error) {
	tree, changed, err := s.treeWith(parent, files)
	if err != nil || !changed {
		return parent, err
	}
	return s.commitTree(ctx, tree, parent, s.marked(message), nil, "GIT_AUTHOR_DATE="+gitDate(s.hub.Now()))
}

// marked completes the message of one of hubsync's own commits, which ends in trailers.
func (s *Syncer) marked(message string) string {
	if s.config.IsOn(hub.JoinedSetting) {
		// A joined hub may share its repository with code, whose CI has nothing to test here.
		message = strings.Replace(message, "\n", " [skip ci]\n", 1)
	}
	if s.hub.Version != "" {
		message += git.VersionTrailer + ": " + s.hub.Version + "\n"
	}
	return message
}

// commitTree goes through git, which knows the user's identity and how to sign.
func (s *Syncer) commitTree(
	ctx context.Context, tree, parent objects.Hash, message string, settings []string, env ...string,
) (objects.Hash, error) {
	var args []string
	for _, setting := range append(s.missingIdentity(), settings...) {
		args = append(args, "-c", setting)
	}
	args = append(args, "commit-tree", tree.String())
	if !parent.IsZero() {
		args = append(args, "-p", parent.String())
	}
	signed := s.config.IsOn("commit.gpgsign")
	if signed {
		args = append(args, "-S")
	}
	ctx, cancel := s.remote.WithDeadline(ctx)
	defer cancel()
	env = append(env, "GIT_COMMITTER_DATE="+gitDate(s.hub.Now()))
	name, err := s.repo.Do(ctx, git.Request{Args: args, Stdin: strings.NewReader(message), Env: env})
	if err != nil && signed {
		err = hint.With(err, "commit.gpgsign is on: make the key usable without a prompt; records wait until then")
	}
	return plumbing.NewHash(strings.TrimSpace(string(name))), err
}

func (s *Syncer) missingIdentity() (settings []string) {
	if s.config.Get("user.name") == "" {
		settings = append(settings, "user.name=hubsync")
	}
	if s.config.Get("user.email") == "" {
		settings = append(settings, "user.email=hubsync@"+s.hub.Machine.Name)
	}
	return settings
}

func gitDate(t time.Time) string { return fmt.Sprintf("@%d %s", t.Unix(), t.Format("-0700")) }
