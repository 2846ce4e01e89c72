package transport

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
)

// executable leaves the network to git, and so honours all of its settings.
type executable struct{ Remote }

func (executable) Close() {}

const (
	maxFetches       = 2
	maxWorktreeWaits = 3
	worktreeWait     = 200 * time.Millisecond

	// IncomingRef takes whatever git fetches. The caller decides whether to follow it.
	IncomingRef = "refs/hubsync/incoming"
)

func (e executable) Fetch(ctx context.Context, _ bool) (objects.Hash, error) {
	for attempt := 1; ; attempt++ {
		err := e.fetchOnce(ctx)
		failure, failed := errors.AsType[*git.Error](err)
		switch {
		case err == nil:
			return e.Objects.Resolve(IncomingRef)
		case !failed:
		case strings.Contains(failure.Stderr, "couldn't find remote ref"):
			branches, err := e.branches(ctx)
			if err != nil {
				return objects.Hash{}, err
			}
			if slices.Contains(branches, e.Hub.Config.Branch) && attempt < maxFetches {
				continue // another machine has just created it
			}
			return objects.Hash{}, e.withoutBranch(branches)
		case strings.Contains(failure.Stderr, "bad object worktrees/") && attempt <= maxWorktreeWaits:
			// For a moment, `git worktree add` leaves a HEAD that names no commit.
			time.Sleep(worktreeWait)
			continue
		default:
			err = e.readFailure(err)
		}
		return objects.Hash{}, err
	}
}

func (e executable) fetchOnce(ctx context.Context) error {
	// git shows no progress for a pack of few objects, however large. Its copy of what arrives does.
	arrived := e.Hub.SharedPrivate("arriving.pack")
	_ = files.MkdirAll(filepath.Dir(arrived), 0o755) // without the copy, git still fetches
	_ = os.Remove(arrived)
	defer os.Remove(arrived)

	earlier := e.unfinishedPacks()
	// The empty refmap keeps git from updating the remote-tracking ref as well.
	_, err := e.run(ctx, arrived, "fetch", "--progress", "--no-tags", "--no-prune", "--no-recurse-submodules",
		"--no-write-fetch-head", "--no-auto-gc", "--refmap=", e.name(), "+"+e.BranchRef()+":"+IncomingRef)
	if err != nil {
		e.discardPack(startOf(arrived), earlier)
	}
	return err
}

// branches returns the names of the remote's branches.
func (e executable) branches(ctx context.Context) ([]string, error) {
	listing, err := e.run(ctx, "", "ls-remote", "--heads", e.name())
	var branches []string
	for line := range strings.Lines(listing) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); ok {
			branches = append(branches, name)
		}
	}
	return branches, e.readFailure(err)
}

func (e executable) readFailure(err error) error {
	failure, failed := errors.AsType[*git.Error](err)
	if !failed {
		return err
	}
	return cmp.Or(e.explainRead(failure.Stderr),
		error(&git.Error{Args: failure.Args, ExitCode: failure.ExitCode, Stderr: essence(failure.Stderr)}))
}

func (e executable) Push(ctx context.Context, _, commit objects.Hash) error {
	return e.push(ctx, commit, "no")
}

func (e executable) push(ctx context.Context, commit objects.Hash, submodules string) error {
	setting := "remote." + e.name() + "."
	report, err := e.run(ctx, "",
		// git push moves the remote-tracking ref, unless a refspec names the branch and another excludes it.
		"-c", setting+"fetch="+e.BranchRef()+":"+IncomingRef, "-c", setting+"fetch=^"+e.BranchRef(),
		// Whatever the user's own pushes take along, this one is for the branch alone.
		"-c", setting+"mirror=false", "push", "--porcelain", "--progress", "--no-follow-tags",
		"--recurse-submodules="+submodules, e.name(), commit.String()+":"+e.BranchRef())
	failure, failed := errors.AsType[*git.Error](err)
	if !failed {
		return err
	}
	for line := range strings.Lines(report) {
		if fields := strings.Split(line, "\t"); len(fields) == 3 && fields[0] == "!" {
			return cmp.Or(e.faultHere(failure.Stderr), e.rejected(fields[2], essence(failure.Stderr)))
		}
	}
	return e.explainPush(report, failure.Stderr)
}

// run is one network step, which lasts as long as it gets on. If packCopy names a file, git copies to it what arrives.
func (e executable) run(ctx context.Context, packCopy string, args ...string) (string, error) {
	var said byteCounter
	ctx, cancel := e.untilSilent(ctx, func() int64 {
		if info, err := os.Stat(packCopy); err == nil {
			return said.Load() + info.Size()
		}
		return said.Load()
	})
	defer cancel()
	request := git.Request{
		Args:     append([]string{"-c", PatientWithRefs}, args...),
		Env:      []string{"GIT_TRACE_PACKFILE=" + packCopy},
		Progress: &said,
	}
	stdout, err := e.Repo.Do(ctx, request)
	for attempt := 0; err != nil && awaitLessBusy(ctx, attempt, err); attempt++ {
		stdout, err = e.Repo.Do(ctx, request)
	}
	if errors.Is(err, errTimeout) {
		err = e.timedOut()
	}
	return string(stdout), err
}

// Check fails unless the remote answers and has the branch, or no branch yet.
func (r Remote) Check(ctx context.Context) error {
	branches, err := executable{r}.branches(ctx)
	if err != nil || slices.Contains(branches, r.Hub.Config.Branch) {
		return err
	}
	return r.withoutBranch(branches)
}
