package transport

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"hubsync/internal/base/git"
	"hubsync/machines"
)

// maxConnectTime is short, because git gets its own try at a server that this side could not log in to.
const maxConnectTime = 10 * time.Second

// link starts git's services at an endpoint: over one SSH connection, or as local processes.
type link struct {
	Remote
	endpoint endpoint
	ctx      context.Context
	cut      context.CancelFunc // ends every service at once
	conn     *machines.Conn
	leaving  sync.WaitGroup
	moved    byteCounter // in both directions
}

func newLink(ctx context.Context, r Remote, e endpoint) *link {
	l := &link{Remote: r, endpoint: e}
	l.ctx, l.cut = context.WithCancel(context.WithoutCancel(ctx))
	return l
}

func (l *link) connect(ctx context.Context) error {
	if l.endpoint.host == "" || l.conn != nil {
		return nil
	}
	options := machines.DialOptions{
		ConnectTimeout: maxConnectTime, IdleTimeout: 2 * l.Hub.Config.Sync.Timeout, DirectOnly: true,
	}
	for attempt := 0; ; attempt++ {
		conn, err := machines.Dial(l.ctx, l.Hub.Env, l.endpoint.host, options)
		if err == nil {
			l.conn = conn
			return nil
		}
		if !awaitLessBusy(ctx, attempt, err) {
			return err
		}
	}
}

func (l *link) close() {
	// Services that were told goodbye get a moment to end by themselves, which keeps the server's log quiet.
	impatient := time.AfterFunc(time.Second, l.cut)
	l.leaving.Wait()
	impatient.Stop()
	l.cut()
	if l.conn != nil {
		l.conn.Close()
	}
}

// process is a running service.
type process interface {
	io.ReadWriter
	CloseWrite() error
	Wait() error
}

func (l *link) open(service string) (*session, error) {
	running, err := l.start(service)
	if err != nil {
		return nil, err
	}
	s := &session{process: running, moved: &l.moved}
	s.replies = bufio.NewReaderSize(io.TeeReader(running, s.moved), 64<<10)
	if err := s.readOffer(l.BranchRef()); err != nil {
		l.release(s)
		return nil, fmt.Errorf("git %s: %w", service, err)
	}
	return s, nil
}

// dismiss tells a service that nothing is wanted.
func (l *link) dismiss(s *session) {
	_, _ = s.Write(pktline.FlushPkt) // it may have gone already
	l.release(s)
}

// release lets a service end in the background.
func (l *link) release(s *session) {
	l.leaving.Go(func() {
		_ = s.CloseWrite()
		_, _ = io.Copy(io.Discard, s.replies)
		_ = s.Wait() // all that matters has been read
	})
}

func (l *link) start(service string) (process, error) {
	if l.conn != nil {
		return l.conn.Start(l.endpoint.command(service))
	}
	// The remote must see neither this side's settings nor a wish for a newer protocol.
	env := []string{"GIT_PROTOCOL=", "GIT_CONFIG_PARAMETERS=", "GIT_CONFIG_COUNT=0"}
	cmd := l.Repo.Command(l.ctx, git.Request{Args: []string{service, l.endpoint.path}, Env: env})
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return localProcess{cmd, stdout, stdin}, cmd.Start()
}

type localProcess struct {
	*exec.Cmd
	io.Reader
	io.WriteCloser
}

func (p localProcess) CloseWrite() error { return p.Close() }
