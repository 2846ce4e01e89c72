// Package transport moves commits between a repository and one branch of its remote.
package transport

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/hub"
)

// Transport fetches and pushes. Neither moves the remote-tracking ref.
type Transport interface {
	// Fetch returns the branch's tip, or the zero Hash from a remote without branches.
	// With willPush, the transport may get ready for that meanwhile.
	Fetch(ctx context.Context, willPush bool) (objects.Hash, error)
	// Push moves the branch from tip to a descendant of it.
	Push(ctx context.Context, tip, commit objects.Hash) error
	Close()
}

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

// TrackingRef is where the user's git keeps the tip.
func (r Remote) TrackingRef() string { return r.Hub.Config.TrackingRef() }

// KnownTip returns the tip as it was last seen, by hubsync or by the user's git.
func (r Remote) KnownTip() (objects.Hash, error) {
	fetched, fetchedErr := r.Objects.Resolve(r.Hub.Config.FetchedRef())
	tracked, trackedErr := r.Objects.Resolve(r.TrackingRef())
	if err := errors.Join(fetchedErr, trackedErr); err != nil {
		return objects.Hash{}, err
	}
	if lags, err := r.Objects.IsAncestor(tracked, fetched); err != nil || lags {
		return fetched, err
	}
	return tracked, nil
}

// IsShallow reports whether the repository has only the recent part of its history.
func (r Remote) IsShallow() bool {
	_, err := os.Stat(filepath.Join(r.Hub.CommonDir, "shallow"))
	return err == nil
}

func (r Remote) name() string { return r.Hub.Config.Remote }

// PatientWithRefs makes git wait for another git that is updating the same ref.
const PatientWithRefs = "core.filesRefLockTimeout=5000"

// awaitLessBusy pauses and reports true if err is worth another attempt. sshd
// hangs up on some connections when more than ten are logging in at once.
func awaitLessBusy(ctx context.Context, attempt int, err error) bool {
	hungUp := containsAny(err.Error(),
		"exchange_identification", "handshake failed: EOF", "connection reset", "MaxStartups")
	if attempt >= 5 || !hungUp {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(rand.N(200 * time.Millisecond << attempt)):
		return true
	}
}
