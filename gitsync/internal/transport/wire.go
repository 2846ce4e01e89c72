package transport

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/git"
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

// step does one exchange, connected and under a deadline.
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
	ctx, cancel := w.WithDeadline(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, w.link.cut)()

	err := w.link.connect(ctx)
	if err == nil {
		err = exchange(ctx)
	} else if !errors.Is(err, ErrUnreachable) {
		err = leaveToGit(err)
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, errTimeout) {
		err = w.timedOut()
	} else if err != nil && cause != nil {
		err = cause
	}
	w.lastUsed, w.gaveUp = time.Now(), errors.Is(err, errLeaveToGit)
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
		if tip, err = w.download(ctx, known); err != nil {
			return leaveToGit(err)
		}
		return nil
	})
	if errors.Is(err, errLeaveToGit) {
		return executable{w.Remote}.Fetch(ctx, willPush)
	} else if err != nil || tip == known {
		return tip, err
	}
	if kept, err := w.Repo.IsAncestor(ctx, known.String(), tip.String()); err != nil || !kept {
		return tip, cmp.Or(err, w.Rewritten())
	}
	return tip, w.track(ctx, known, tip, "fetch")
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
	tip, exists := s.offer.References[w.BranchRef()]
	if !exists || tip == known || len(s.offer.Shallows) > 0 || !s.offer.Capabilities.Supports(capability.Sideband64k) {
		if w.link.dismiss(s); tip != known {
			err = errors.New("the branch is missing, or the server is unusual")
		}
		return tip, err
	}
	defer w.link.release(s)
	want := packp.NewUploadRequest()
	want.Wants = []objects.Hash{tip}
	s.agree(want.Capabilities, capability.Sideband64k, capability.ThinPack, capability.OFSDelta, capability.NoProgress)
	var request bytes.Buffer
	if err := errors.Join(want.Encode(&request), pktline.NewEncoder(&request).EncodeString("have "+known.String()+"\n", "done\n")); err != nil {
		return tip, err
	}
	if _, err := request.WriteTo(s); err != nil {
		return tip, err
	}
	if err := new(packp.ServerResponse).Decode(s.replies, false); err != nil {
		return tip, err
	}
	return tip, w.storePack(ctx, bufio.NewReader(sideband.NewDemuxer(sideband.Sideband64k, s.replies)))
}

// agree asks for those of the capabilities that the service has.
func (s *session) agree(list *capability.List, wanted ...capability.Capability) {
	for _, name := range wanted {
		if s.offer.Capabilities.Supports(name) {
			_ = list.Set(name) // fails only for a capability that takes a value
		}
	}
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
	_, err = w.Repo.Do(ctx, git.Request{Args: args, Stdin: pack})
	return err
}

func (w *wire) Push(ctx context.Context, tip, commit objects.Hash) error {
	err := w.step(ctx, func(ctx context.Context) error { return w.upload(ctx, tip, commit) })
	if errors.Is(err, errLeaveToGit) {
		return executable{w.Remote}.Push(ctx, tip, commit)
	} else if err != nil {
		return err
	}
	return w.track(ctx, tip, commit, "push")
}

func (w *wire) upload(ctx context.Context, tip, commit objects.Hash) error {
	w.startReceiver()
	s, err := w.receiver()
	if w.receiver = nil; err != nil {
		return leaveToGit(err)
	}
	if offered := s.offer.Capabilities; !offered.Supports(capability.ReportStatus) || !offered.Supports(capability.Sideband64k) {
		w.link.dismiss(s)
		return errLeaveToGit
	}
	pack, err := w.makePack(ctx, s, tip, commit)
	if err != nil {
		w.link.dismiss(s)
		return leaveToGit(err)
	}
	defer w.link.release(s)

	// The remote takes the update only if the branch is still at tip, so nothing is ever overwritten.
	update := packp.NewReferenceUpdateRequest()
	update.Commands = []*packp.Command{{Name: plumbing.ReferenceName(w.BranchRef()), Old: tip, New: commit}}
	update.Packfile = io.NopCloser(bytes.NewReader(pack))
	s.agree(update.Capabilities, capability.ReportStatus, capability.Sideband64k, "quiet")
	requests := bufio.NewWriterSize(s, 32<<10)
	// A remote that turns the pack down stops reading, and says why.
	sendErr := cmp.Or(update.Encode(requests), requests.Flush())

	var account bytes.Buffer
	replies := sideband.NewDemuxer(sideband.Sideband64k, s.replies)
	replies.Progress = &account
	report := packp.NewReportStatus()
	if err := report.Decode(replies); err != nil {
		return w.unreachable(fmt.Sprintf("the connection broke during the push: %v", cmp.Or(sendErr, err)))
	}
	// The remote's hooks are still running, and must not be cut off.
	_, _ = io.Copy(io.Discard, replies)
	if err := report.Error(); err != nil {
		return w.rejected(strings.TrimPrefix(err.Error(), "command error on "+w.BranchRef()+": "), account.String())
	}
	return nil
}

// makePack packs just the new objects. A file that grew goes as a delta against the remote's version of it.
func (w *wire) makePack(ctx context.Context, s *session, tip, commit objects.Hash) ([]byte, error) {
	args, revisions := []string{"pack-objects", "--revs", "--stdout", "-q"}, commit.String()+"\n"
	if !s.offer.Capabilities.Supports("no-thin") {
		args = append(args, "--thin")
	}
	if !tip.IsZero() {
		revisions += "^" + tip.String() + "\n"
	}
	return w.Repo.Do(ctx, git.Request{Args: args, Stdin: strings.NewReader(revisions)})
}
