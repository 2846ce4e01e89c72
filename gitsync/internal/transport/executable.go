package transport

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/git"
	"hubsync/internal/hub"
)

// executable leaves the network to git, and so honours all of its settings.
type executable struct{ Remote }

func (executable) Close() {}

func (e executable) Fetch(ctx context.Context, _ bool) (objects.Hash, error) {
	for attempt := 1; ; attempt++ {
		// Without a plus and the configured refspecs, git refuses a rewritten history.
		_, err := e.run(ctx, "fetch", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head",
			"--no-auto-gc", "--refmap=", e.name(), e.BranchRef()+":"+e.TrackingRef())
		failure, failed := errors.AsType[*git.Error](err)
		switch {
		case err == nil:
			return e.KnownTip()
		case !failed:
		case strings.Contains(failure.Stderr, "couldn't find remote ref"):
			branches, err := e.branches(ctx)
			if _, appeared := branches[e.Hub.Config.Branch]; err == nil && appeared && attempt < maxFetches {
				continue
			} else if err != nil {
				return objects.Hash{}, err
			}
			return objects.Hash{}, e.withoutBranch(slices.Sorted(maps.Keys(branches)))
		// Both can also mean that someone's own git fetch got ahead of this one.
		case attempt < maxFetches && containsAny(failure.Stderr, "non-fast-forward", "cannot lock ref"):
			continue
		case strings.Contains(failure.Stderr, "non-fast-forward"):
			err = e.Rewritten()
		}
		return objects.Hash{}, err
	}
}

const maxFetches = 2

func (e executable) branches(ctx context.Context) (map[string]bool, error) {
	listing, err := e.run(ctx, "ls-remote", "--heads", e.name())
	branches := map[string]bool{}
	for line := range strings.Lines(listing) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); ok {
			branches[name] = true
		}
	}
	return branches, err
}

func (e executable) Push(ctx context.Context, tip, commit objects.Hash) error {
	// Whatever the user's own pushes take along, this one is for the branch alone.
	report, err := e.run(ctx, "-c", "remote."+e.name()+".mirror=false",
		"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", e.name(), commit.String()+":"+e.BranchRef())
	if err == nil {
		return e.track(ctx, tip, commit, "push")
	}
	failure, failed := errors.AsType[*git.Error](err)
	if !failed {
		return err
	}
	for line := range strings.Lines(report) {
		if fields := strings.Split(line, "\t"); len(fields) == 3 && fields[0] == "!" {
			return e.rejected(fields[2], essence(failure.Stderr))
		}
	}
	// Only a pre-push hook stops git before it has anything to report.
	return e.Refused(cmp.Or(essence(report+"\n"+failure.Stderr), "the pre-push hook failed"))
}

// run is one network step.
func (e executable) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := e.WithDeadline(ctx)
	defer cancel()
	request := git.Request{Args: append([]string{"-c", PatientWithRefs}, args...)}
	stdout, err := e.Repo.Do(ctx, request)
	for attempt := 0; err != nil && awaitLessBusy(ctx, attempt, err); attempt++ {
		stdout, err = e.Repo.Do(ctx, request)
	}
	failure, failed := errors.AsType[*git.Error](err)
	switch {
	case errors.Is(err, errTimeout):
		err = e.timedOut()
	case failed && containsAny(failure.Stderr, "Could not read from remote repository", "unable to access",
		"unable to connect", "unable to look up", "could not read Username", "could not read Password",
		"Authentication failed", "hung up unexpectedly", "early EOF", "' not found"):
		err = e.unreachable(essence(failure.Stderr))
	}
	return string(stdout), err
}

// NetworkEnv keeps git from asking or hanging on the network, and hands its ssh the config
// file that stands in for the user's. In a partial clone any command may go there.
func NetworkEnv(h *hub.Hub, config git.Config) []string {
	// A fetch or a push meets its own deadline first.
	patience := strconv.Itoa(int(h.Config.Sync.Timeout.Seconds()) + 10)
	env := []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=" + patience}
	command := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), config.Get("core.sshcommand"))
	if command == "" {
		command = shellquote.Join(cmp.Or(os.Getenv("GIT_SSH"), "ssh"))
	}
	// Another program, such as plink or a wrapper, would not know these options.
	if words, _ := shellquote.Split(command); len(words) == 0 ||
		strings.TrimSuffix(filepath.Base(words[0]), ".exe") != "ssh" {
		return env
	}
	options := []string{"-o", "BatchMode=yes", "-o", "ConnectTimeout=" + patience, "-o", "ServerAliveInterval=" + patience}
	if h.SSHConfig != "" {
		options = append(options, "-F", filepath.ToSlash(h.SSHConfig))
	}
	return append(env, "GIT_SSH_COMMAND="+command+" "+shellquote.Join(options...))
}

// essence returns git's complaint on one line, without the advice that comes with every failure.
func essence(stderr string) string {
	var kept []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line == "" || line == "remote:" || strings.HasPrefix(line, "hint:") ||
			containsAny(line, "failed to push some refs", "Please make sure you have", "and the repository exists") ||
			len(kept) > 0 && strings.Contains(line, "Could not read from remote") {
			continue
		}
		kept = append(kept, strings.TrimPrefix(strings.TrimPrefix(line, "remote: "), "fatal: "))
	}
	return strings.Join(kept, "; ")
}

// Check fails unless the remote answers and has the branch, or no branch yet.
func (r Remote) Check(ctx context.Context) error {
	branches, err := executable{r}.branches(ctx)
	if err != nil || branches[r.Hub.Config.Branch] {
		return err
	}
	return r.withoutBranch(slices.Sorted(maps.Keys(branches)))
}
