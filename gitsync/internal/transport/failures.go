package transport

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
)

// The failures that callers tell apart.
var (
	ErrUnreachable = errors.New("cannot reach the remote")
	// ErrMoved is a push that lost a race, in the words that git's own server uses for that.
	ErrMoved = errors.New("the remote moved")
	// ErrRefused is any other push that was turned down. Hosting services have their own words
	// for a lost race, so only another fetch tells whether it was one.
	ErrRefused = errors.New("refused")
)

func (r Remote) timedOut() error {
	return hint.With(fmt.Errorf("%w %s: no answer within %s", ErrUnreachable, r.name(), r.Hub.Config.Sync.Timeout),
		"records wait for the next run; if the link or a pre-push hook is just slow, raise sync.timeout in %s",
		hub.ConfigFile)
}

func (r Remote) unreachable(cause string) error {
	return hint.With(fmt.Errorf("%w %s: %s", ErrUnreachable, r.name(), cause),
		"records wait for the next run; check that `git -C %s fetch %s` works without asking for anything",
		r.Hub.Root, r.name())
}

// withoutBranch answers a fetch from a remote that lacks the branch, given those it has.
func (r Remote) withoutBranch(others []string) error {
	known, err := r.KnownTip()
	switch {
	case err != nil:
		return err
	// A joined hub begins its own branch beside the code's.
	case known.IsZero() && (len(others) == 0 || r.Config.IsOn(hub.JoinedSetting)):
		return nil
	case len(others) > 0:
		return hint.With(
			fmt.Errorf("the remote %s has no branch %s, only %s", r.name(), r.Hub.Config.Branch, text.List(others, 5)),
			"set `branch:` in %s, or create the branch with `git -C %s push %s HEAD:%s`",
			hub.ConfigFile, r.Hub.Root, r.name(), r.BranchRef())
	}
	return hint.With(
		fmt.Errorf("the remote %s is empty now: its history was rewritten, or it is another repository", r.name()),
		"if that is meant, fill it with `git -C %s push %s %s`", r.Hub.Root, r.name(), r.Hub.Config.Branch)
}

// rejected explains a push that the remote turned down with a reason, and perhaps more words of its own.
func (r Remote) rejected(reason, account string) error {
	detail := text.Line(reason)
	if said := text.Line(account); said != "" {
		detail += ": " + text.Cut(said, 500)
	}
	if containsAny(reason, "fetch first", "non-fast-forward", "failed to update ref", "cannot lock ref",
		"failed to lock", "incorrect old value", "reference already exists") {
		return fmt.Errorf("%w: %s", ErrMoved, detail)
	}
	return r.Refused(detail)
}

// Refused is the error for a push that was turned down. Its next step follows from the words of the refusal.
func (r Remote) Refused(detail string) error {
	next := "mend what the refusal names, then run `hubsync push`"
	switch words := strings.ToLower(detail); {
	case containsAny(words, diskFull...):
		next = "the remote is out of space or over its quota: free some there, then run `hubsync push`"
	case containsAny(words, "unpacker error", "unpack failed", "unable to migrate objects"):
		next = "the remote could not store the push: check the free space and the file permissions there"
	case containsAny(words, ".lock"):
		next = "if no other push is running, delete that lock file on the remote"
	case containsAny(words, "pre-push hook"):
		next = "make this checkout's pre-push hook pass, then run `hubsync push`"
	// A host words these as a protected branch or a declined hook too, so they come first.
	case containsAny(words, "gh007", "email privacy", "'s email", "author email", "committer email"):
		next = "run `git -C " + r.Hub.Root + " config user.email ADDRESS` with one that the host accepts, " +
			"such as your noreply address, then `hubsync push`"
	case containsAny(words, "signature", "must be signed", "not signed", "unsigned"):
		next = "give git a signing key that the host knows and that works without a prompt, " +
			"and run `git -C " + r.Hub.Root + " config commit.gpgsign true`"
	case containsAny(words, "commit message"):
		next = "exempt the branch " + r.Hub.Config.Branch + " from the host's rule on commit messages, " +
			"or move the hub to a repository of its own with `hubsync join URL`"
	case containsAny(words, "cannot contain secrets", "secret detected", "secrets detected"):
		next = "take the secret out of the file or commit that the refusal names, then run `hubsync push`"
	case containsAny(words, "protected", "hook declined", "pull request", "rule violations"):
		next = "hubsync never forces, so this machine must be allowed to push to " + r.Hub.Config.Branch
	case containsAny(words, loginRefused...):
		next = "this machine's key or token needs write access to the repository, usable without a prompt"
	}
	return hint.With(fmt.Errorf("the push to %s was %w: %s", r, ErrRefused, detail), "records wait here; %s", next)
}

// What git, ssh and the usual hosts print, in lower case.
var (
	diskFull = []string{"no space left", "quota", "disk full", "file too large", "out of diskspace"}

	loginRefused = []string{
		"denied", "read only", "read-only", "error: 401", "error: 403", "http 401", "http 403", "forbidden",
		"authentication failed", "could not read username", "could not read password", "not allowed", "write access",
	}

	linkBroken = []string{
		"could not resolve", "unable to look up", "unable to connect", "failed to connect", "couldn't connect",
		"connection refused", "connection reset", "connection closed", "closed by remote host", "timed out",
		"not responding", "too slow", "no route to host", "network is unreachable", "broken pipe", "early eof",
		"hung up unexpectedly", "unexpected disconnect", "empty reply", "error: 50",
	}

	noRepository = []string{"could not read from remote repository", "unable to access", "' not found"}

	objectDamaged = []string{
		"is corrupt", "corrupt loose object", "inflate:", "unable to unpack", "bad object", "bad tree object",
		"object file ", "unable to read tree",
	}
)

// faultHere explains a transfer that failed because of this machine's repository or disk, or returns nil.
// It comes first, since git then also says that the other end hung up.
func (r Remote) faultHere(stderr string) error {
	lines := slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "remote:") || strings.Contains(line, "remote unpack failed")
	})
	own := essence(strings.Join(lines, "\n"))
	switch words := strings.ToLower(own); {
	case containsAny(words, objectDamaged...):
		return objects.Damaged(fmt.Errorf("an object of this repository is damaged: %s", own))
	case containsAny(words, "no space left", "disk quota exceeded"):
		return hint.With(fmt.Errorf("the disk is full: %s", own), "free some space under %s", r.Hub.CommonDir)
	}
	return nil
}

// explainRead tells why git could not fetch or list, or returns nil if git's own words have to do.
func (r Remote) explainRead(stderr string) error {
	if err := r.faultHere(stderr); err != nil {
		return err
	}
	switch words := strings.ToLower(stderr); {
	case containsAny(words, "error: 403", "http 403"):
		return hint.With(fmt.Errorf("the remote %s denies access: %s", r.name(), essence(stderr)),
			"records wait here; give this machine's login or token access to the repository")
	case containsAny(words, slices.Concat(linkBroken, noRepository)...),
		containsAny(words, "authentication failed", "could not read username", "could not read password"):
		return r.unreachable(essence(stderr))
	}
	return nil
}

// explainPush tells why a push ended before the remote reported on the branch. A fetch has just
// got through, so whatever is not a broken link is a refusal, such as that of a key that may only read.
func (r Remote) explainPush(stdout, stderr string) error {
	if err := r.faultHere(stderr); err != nil {
		return err
	}
	words, said := strings.ToLower(stderr), essence(stdout+"\n"+stderr)
	switch {
	case containsAny(words, slices.Concat(loginRefused, diskFull)...):
		return r.Refused(said)
	case containsAny(words, linkBroken...):
		return r.unreachable(said)
	case containsAny(words, noRepository...):
		return r.Refused("no write access: " + said)
	}
	// Nothing else stops git before it has anything to report.
	return r.Refused(strings.TrimSuffix("the pre-push hook failed: "+said, ": "))
}

// essence returns git's complaint on one line, without its progress and the advice that comes with every failure.
func essence(stderr string) string {
	var kept []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		// A progress meter returns to the start of its line, where a message may follow.
		line = line[strings.LastIndexByte(line, '\r')+1:]
		line = strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(line, "remote:")), "fatal: ")
		isRoutine := containsAny(line, "failed to push some refs", "Please make sure you have",
			"and the repository exists", ", done.", "Delta compression using", "pack-reused")
		followsCause := len(kept) > 0 && strings.Contains(line, "Could not read from remote")
		if line != "" && !strings.HasPrefix(line, "hint:") && !isRoutine && !followsCause {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "; ")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
