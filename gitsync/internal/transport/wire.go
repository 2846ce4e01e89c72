package transport

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
)

// maxIdle is how long a connection may rest before a router may have forgotten it.
const maxIdle = 20 * time.Second

// wire speaks git's protocol itself, so that all fetches and pushes of a command
// share one connection. Whatever it cannot do, it hands to git for the rest of the
// command, which then either succeeds or explains the failure in familiar words.
type wire struct {
	Remote
	endpoint endpoint
	gaveUp   bool

	link     *link
	lastUsed time.Time
	// receiver is a receive-pack that was started ahead of its push, while the commit was being made.
	receiver func() (*session, error)
}

// errLeaveToGit marks a failure that changed nothing on the remote.
var errLeaveToGit = errors.New("the built-in transport cannot serve")

func leaveToGit(err error) error { return errors.Join(errLeaveToGit, err) }

func (w *wire) Close() {
	if w.link == nil {
		return
	}
	if l, receiver := w.link, w.receiver; receiver != nil {
		l.leaving.Go(func() {
			if s, err := receiver(); err == nil {
				l.dismiss(s)
			}
		})
	}
	w.link.close()
	w.link, w.receiver = nil, nil
}

// step does one exchange, connected and for as long as bytes move.
func (w *wire) step(ctx context.Context, exchange func(context.Context) error) error {
	if w.gaveUp {
		return errLeaveToGit
	}
	if time.Since(w.lastUsed) > maxIdle {
		w.Close()
	}
	if w.link == nil {
		w.link = newLink(ctx, w.Remote, w.endpoint)
	}
	ctx, cancel := w.untilSilent(ctx, w.link.moved.Load)
	defer cancel()
	defer context.AfterFunc(ctx, w.link.cut)()

	err := w.link.connect(ctx)
	if err == nil {
		err = exchange(ctx)
	} else {
		err = leaveToGit(err)
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, errTimeout) {
		err = w.timedOut()
	} else if err != nil && cause != nil {
		err = cause
	}
	w.lastUsed = time.Now()
	w.gaveUp = errors.Is(err, errLeaveToGit)
	if w.gaveUp || errors.Is(err, ErrUnreachable) {
		w.link.cut()
		w.Close()
	}
	return err
}

func (w *wire) Fetch(ctx context.Context, willPush bool) (tip objects.Hash, err error) {
	known, err := w.KnownTip()
	if err != nil {
		return tip, err
	}
	if known.IsZero() {
		// Finding common history without a starting point is git's craft.
		return executable{w.Remote}.Fetch(ctx, willPush)
	}
	err = w.step(ctx, func(ctx context.Context) error {
		if willPush {
			w.startReceiver()
		}
		tip, err = w.download(ctx, known)
		if err != nil {
			return leaveToGit(err)
		}
		return nil
	})
	if errors.Is(err, errLeaveToGit) {
		return executable{w.Remote}.Fetch(ctx, willPush)
	}
	return tip, err
}

func (w *wire) startReceiver() {
	if l := w.link; w.receiver == nil {
		w.receiver = sync.OnceValues(func() (*session, error) { return l.open("receive-pack") })
		go func(start func() (*session, error)) { _, _ = start() }(w.receiver)
	}
}

func (w *wire) download(ctx context.Context, known objects.Hash) (objects.Hash, error) {
	s, err := w.link.open("upload-pack")
	if err != nil {
		return known, err
	}
	if s.tip == known {
		w.link.dismiss(s)
		return known, nil
	}
	if s.tip.IsZero() || s.shallow || !s.supports(capability.Sideband64k) {
		w.link.dismiss(s)
		return known, errors.New("the branch is missing, or the server is unusual")
	}
	defer w.link.release(s)
	pack, err := s.requestPack(known)
	if err != nil {
		return known, err
	}
	return s.tip, w.storePack(ctx, bufio.NewReader(pack))
}

// storePack unpacks a small pack, as git does, so that packs do not pile up.
func (w *wire) storePack(ctx context.Context, pack *bufio.Reader) error {
	const headerBytes, unpackLimit = 12, 100
	header, err := pack.Peek(headerBytes)
	if err != nil {
		return err
	}
	args := []string{"unpack-objects", "-q"}
	if binary.BigEndian.Uint32(header[8:]) >= unpackLimit {
		args = []string{"index-pack", "--stdin", "--fix-thin"}
	}
	start, _ := pack.Peek(packStartBytes) // a smaller pack gives what it has
	start = slices.Clone(start)
	earlier := w.unfinishedPacks()
	_, err = w.Repo.Do(ctx, git.Request{Args: args, Stdin: pack})
	if err != nil {
		w.discardPack(start, earlier)
	}
	return err
}

func (w *wire) Push(ctx context.Context, tip, commit objects.Hash) error {
	err := w.step(ctx, func(ctx context.Context) error { return w.upload(ctx, tip, commit) })
	if errors.Is(err, errLeaveToGit) {
		return executable{w.Remote}.Push(ctx, tip, commit)
	}
	return err
}

func (w *wire) upload(ctx context.Context, tip, commit objects.Hash) error {
	w.startReceiver()
	s, err := w.receiver()
	w.receiver = nil
	if err != nil {
		return leaveToGit(err)
	}
	if !s.supports(capability.ReportStatus) || !s.supports(capability.Sideband64k) {
		w.link.dismiss(s)
		return errLeaveToGit
	}
	pack, err := w.makePack(ctx, s, tip, commit)
	if err != nil {
		w.link.dismiss(s)
		return leaveToGit(err)
	}
	defer w.link.release(s)

	refusal, account, err := s.update(w.BranchRef(), tip, commit, pack)
	switch {
	case err != nil:
		return w.unreachable(fmt.Sprintf("the connection broke during the push: %v", err))
	case refusal != "":
		return w.rejected(refusal, account)
	}
	return nil
}

// makePack packs just the new objects. A file that grew goes as a delta against the remote's version of it.
func (w *wire) makePack(ctx context.Context, s *session, tip, commit objects.Hash) ([]byte, error) {
	args, revisions := []string{"pack-objects", "--revs", "--stdout", "-q"}, commit.String()+"\n"
	if !s.supports("no-thin") {
		args = append(args, "--thin")
	}
	if !tip.IsZero() {
		revisions += "^" + tip.String() + "\n"
	}
	return w.Repo.Do(ctx, git.Request{Args: args, Stdin: strings.NewReader(revisions)})
}
