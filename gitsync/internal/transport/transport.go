// Package transport moves commits between a repository and one branch of its remote.
package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// Transport fetches and pushes. Both keep the remote-tracking ref up to date.
type Transport interface {
	// Fetch returns the branch's tip, or the zero Hash from a remote without branches.
	// With willPush, the transport may get ready for that meanwhile.
	Fetch(ctx context.Context, willPush bool) (objects.Hash, error)
	// Push moves the branch from tip to a descendant of it.
	Push(ctx context.Context, tip, commit objects.Hash) error
	Close()
}

// The failures that callers tell apart.
var (
	ErrUnreachable = errors.New("cannot reach the remote")
	ErrMoved       = errors.New("the remote moved")
)

// Remote is the branch to sync with, and the repository on this side.
type Remote struct {
	Hub     *hub.Hub
	Repo    git.Repo
	Config  git.Config
	Objects *objects.Store
}

// New returns the transport for the remote. It does not connect yet.
func New(r Remote) Transport {
	if e, ok := r.wireEndpoint(); ok {
		return &wire{Remote: r, endpoint: e}
	}
	return executable{r}
}

// String is the branch's short name, such as origin/main.
func (r Remote) String() string { return r.name() + "/" + r.Hub.Config.Branch }

// BranchRef is the branch's full name, here and on the remote.
func (r Remote) BranchRef() string { return "refs/heads/" + r.Hub.Config.Branch }

// TrackingRef is where the last known tip is kept.
func (r Remote) TrackingRef() string { return r.Hub.Config.TrackingRef() }

// KnownTip returns the tip as it was last seen.
func (r Remote) KnownTip() (objects.Hash, error) { return r.Objects.Resolve(r.TrackingRef()) }

// IsShallow reports whether the repository has only the recent part of its history.
func (r Remote) IsShallow() bool {
	_, err := os.Stat(filepath.Join(r.Hub.CommonDir, "shallow"))
	return err == nil
}

func (r Remote) name() string { return r.Hub.Config.Remote }

// PatientWithRefs makes git wait for another git that is updating the same ref.
const PatientWithRefs = "core.filesRefLockTimeout=5000"

// track moves the tracking ref, unless some git already has.
func (r Remote) track(ctx context.Context, from, to objects.Hash, reason string) error {
	if known, err := r.KnownTip(); err != nil || known != from {
		return err
	}
	_, err := r.Repo.Run(ctx, "-c", PatientWithRefs, "update-ref", "-m", "hubsync: "+reason, r.TrackingRef(), to.String(),
		from.String())
	if known, _ := r.KnownTip(); known != from {
		return nil
	}
	return err
}

var errTimeout = errors.New("no answer in time")

// WithDeadline bounds one step that waits for another machine or program.
func (r Remote) WithDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Hub.Config.Sync.Timeout, errTimeout)
}

// awaitLessBusy pauses and reports true if err is worth another attempt. sshd
// hangs up on some connections when more than ten are logging in at once.
func awaitLessBusy(ctx context.Context, attempt int, err error) bool {
	if attempt >= 5 ||
		!containsAny(err.Error(), "exchange_identification", "handshake failed: EOF", "connection reset", "MaxStartups") {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(rand.N(200 * time.Millisecond << attempt)):
		return true
	}
}

func (r Remote) timedOut() error {
	return hint.With(fmt.Errorf("%w %s: no answer within %s", ErrUnreachable, r.name(), r.Hub.Config.Sync.Timeout),
		"records wait for the next run; if the link or a pre-push hook is just slow, raise sync.timeout in %s",
		hub.ConfigFile)
}

func (r Remote) unreachable(cause string) error {
	return hint.With(fmt.Errorf("%w %s: %s", ErrUnreachable, r.name(), cause),
		"records wait for the next run; check that `git fetch %s` works without asking for anything", r.name())
}

// Rewritten is the error for a branch that no longer holds commits it once had.
func (r Remote) Rewritten() error {
	return hint.With(
		fmt.Errorf("the history of %s was rewritten, and hubsync neither forces it back nor follows it unasked", r),
		"find out who did it and why; `git pull --rebase --autostash %s %s` accepts the new history", r.name(),
		r.Hub.Config.Branch)
}

// withoutBranch answers a fetch from a remote that lacks the branch, given those it has.
func (r Remote) withoutBranch(others []string) error {
	if len(others) > 0 {
		return hint.With(
			fmt.Errorf("the remote %s has no branch %s, only %s", r.name(), r.Hub.Config.Branch, text.List(others, 5)),
			"set `branch:` in %s, or create the branch with `git push %s HEAD:%s`", hub.ConfigFile, r.name(), r.BranchRef())
	}
	known, err := r.KnownTip()
	if err == nil && !known.IsZero() {
		err = hint.With(
			fmt.Errorf("the remote %s is empty now: its history was rewritten, or it is another repository", r.name()),
			"if that is meant, fill it with `git push %s %s`", r.name(), r.Hub.Config.Branch)
	}
	return err
}

// rejected explains a push that the remote turned down with a reason, and perhaps more words of its own.
func (r Remote) rejected(reason, account string) error {
	detail := text.Line(reason)
	account = text.Line(account)
	if account != "" {
		detail += ": " + text.Cut(account, 500)
	}
	if containsAny(reason, "fetch first", "non-fast-forward", "failed to update ref", "cannot lock ref", "failed to lock",
		"incorrect old value", "reference already exists") {
		return fmt.Errorf("%w: %s", ErrMoved, detail)
	}
	return r.Refused(detail)
}

// Refused is the error for a push that trying again will not get through.
func (r Remote) Refused(detail string) error {
	return hint.With(fmt.Errorf("the push to %s was refused: %s", r, detail),
		"records wait here; hubsync never forces, so this machine must be allowed to push to %s", r.Hub.Config.Branch)
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
