// Package gitsync publishes a machine's state to the hub's remote, and brings the checkout up to date.
//
// It never commits in the user's checkout. A push fetches, composes a commit directly on the remote's tip, pushes it
// without force, and starts over if another machine was faster. Only then does it update the checkout, if that is
// safe: it fast-forwards it, and merges the uncommitted state files on the way. What has been published is read from
// the remote's history every time, so a run may be killed anywhere, and people may use git in between.
//
// The files follow those steps. push.go and push_plan.go decide what goes, compose.go and outbox.go merge it,
// replay.go rebases the user's commits, deliver.go pushes, and tip.go moves the refs. update.go updates the checkout.
// Where it cannot, takeback.go takes what was published out of the working tree.
package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/gitsync/internal/transport"
	"hubsync/gitsync/internal/worktree"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/redact"
	"hubsync/internal/hub"
)

// ErrUnreachable is in the chain of every error that comes from not getting through to the remote.
var ErrUnreachable = transport.ErrUnreachable

// Syncer syncs one checkout, over one connection for as long as it is open.
// Its methods must not be called concurrently.
type Syncer struct {
	hub       *hub.Hub
	repo      git.Repo
	config    git.Config
	objects   *objects.Store
	worktree  *worktree.Tree
	remote    transport.Remote
	transport transport.Transport
	redactor  *redact.Redactor
	patterns  []string // the redactor's

	unattended bool
	notices    []hint.Notice // for the result of the current or the next push or pull
}

// Open prepares to sync the hub. It neither connects nor changes anything. The Syncer works until ctx ends.
func Open(ctx context.Context, h *hub.Hub) (*Syncer, error) {
	if err := h.RequireRepository(); err != nil {
		return nil, err
	}
	s := &Syncer{hub: h, repo: repoOf(h), patterns: h.Config.Redact.Patterns}
	var err error
	s.redactor, err = redact.New(s.patterns)
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	asking.Go(func() { h.AskGit(ctx) })
	s.config, err = s.repo.Config(ctx)
	asking.Wait()
	if err != nil {
		return nil, err
	}
	if err := s.checkRepository(ctx); err != nil {
		return nil, err
	}
	s.repo.Env = append(s.repo.Env, transport.NetworkEnv(h, s.config)...)
	// Objects can be read for a while after ctx ends, so that an update of the checkout can be finished.
	reading, stopReading := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, stopReading) })
	s.objects = objects.Open(reading, s.repo, h.CommonDir)
	s.worktree = &worktree.Tree{Hub: h, Repo: s.repo, Config: s.config, Objects: s.objects}
	s.remote = transport.Remote{Hub: h, Repo: s.repo, Config: s.config, Objects: s.objects}
	s.transport = transport.New(s.remote)
	return s, nil
}

func repoOf(h *hub.Hub) git.Repo {
	// Replacement objects would make this machine's view of history differ from the remote's.
	return git.Repo{Dir: h.Root, Env: []string{"GIT_NO_REPLACE_OBJECTS=1"}}
}

func (s *Syncer) checkRepository(ctx context.Context) error {
	name := s.hub.Config.Remote
	if s.config.Get("remote."+name+".url") == "" {
		// git leaves out the settings of a repository that it cannot open or does not trust.
		if _, err := s.repo.Run(ctx, "rev-parse", "--git-dir"); err != nil {
			return hint.With(err, "make `git status` work in %s", s.hub.Root)
		}
		return hint.With(fmt.Errorf("this repository has no remote named %s", name),
			"add it with `git remote add %s URL`, or set `remote:` in %s", name, hub.ConfigFile)
	}
	if format := s.config.Get("extensions.objectformat"); format != "" && format != "sha1" {
		return hint.With(fmt.Errorf("this repository names its objects by %s, and hubsync supports only sha1", format),
			"keep the hub in a repository of git's default format")
	}
	return nil
}

// Unattended tells the Syncer that no person started it. It then moves the remote-tracking branch no
// further than the checkout, since `git push --force-with-lease` takes that branch for what the user has seen.
func (s *Syncer) Unattended() { s.unattended = true }

// Close ends the connection and the git processes.
func (s *Syncer) Close() {
	s.transport.Close()
	s.objects.Close()
}

// lockRepository keeps the runs on all of a repository's worktrees apart.
func lockRepository(ctx context.Context, h *hub.Hub) (unlock func(), err error) {
	// The folder may be older than the repository's sharing.
	files.Share(h.SharedPrivate())
	patience := h.Config.Sync.RetryFor + 2*h.Config.Sync.Timeout
	unlock, err = files.Lock(ctx, h.SharedPrivate("sync.lock"), patience)
	if errors.Is(err, files.ErrLocked) {
		err = hint.With(fmt.Errorf("another hubsync has been syncing this repository for %s", patience),
			"try again when it has finished")
	}
	return unlock, err
}

func swapStore(h *hub.Hub) worktree.Swapper {
	return worktree.Swapper{Root: h.Root, Dir: h.Private("replaced"), Now: h.Now}
}

// tidy lets git pack loose objects, as its own commands do now and then. The
// count is git's own estimate, made here to save a process on every other run.
func (s *Syncer) tidy(ctx context.Context) error {
	const looseLimit, folders, packLimit = 6700, 256, 50
	sample, _ := os.ReadDir(filepath.Join(s.hub.CommonDir, "objects", "17"))
	packs, _ := filepath.Glob(filepath.Join(s.hub.CommonDir, "objects", "pack", "*.pack"))
	if len(sample) <= looseLimit/folders && len(packs) <= packLimit && s.config.Get("gc.auto") == "" {
		return nil
	}
	_, err := s.repo.Run(ctx, "gc", "--auto", "--quiet")
	return hint.With(err, "run `git gc`")
}
