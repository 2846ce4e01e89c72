package objects

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"hubsync/internal/base/git"
)

// raw is an object as git stores it. One that does not exist has no hash.
type raw struct {
	hash    Hash
	kind    plumbing.ObjectType
	size    int64
	content []byte
}

// readers is a pool of `git cat-file` processes, started as they are needed.
type readers struct {
	start func() (*catFile, error)
	idle  chan *catFile
	slots chan struct{}
}

func newReaders(ctx context.Context, repo git.Repo, withContent bool) *readers {
	size := min(runtime.GOMAXPROCS(0), 4)
	return &readers{
		start: func() (*catFile, error) { return startCatFile(ctx, repo, withContent) },
		idle:  make(chan *catFile, size),
		slots: make(chan struct{}, size),
	}
}

func (r *readers) read(name string) (object raw, err error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	var process *catFile
	select {
	case process = <-r.idle:
	default:
		process, err = r.start()
		if err != nil {
			return raw{}, err
		}
	}
	object, err = process.read(name)
	if err != nil {
		return raw{}, process.explain(err)
	}
	r.idle <- process
	return object, nil
}

func (r *readers) close() {
	for len(r.idle) > 0 {
		(<-r.idle).stop()
	}
}

type catFile struct {
	cmd         *exec.Cmd
	requests    io.WriteCloser
	output      io.Closer
	replies     *bufio.Reader
	stderr      bytes.Buffer
	withContent bool
}

func startCatFile(ctx context.Context, repo git.Repo, withContent bool) (*catFile, error) {
	mode := "--batch-check"
	if withContent {
		mode = "--batch"
	}
	c := &catFile{cmd: repo.Command(ctx, git.Request{Args: []string{"cat-file", mode}}), withContent: withContent}
	c.cmd.Stderr = &c.stderr
	replies, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.requests, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	c.output = replies
	c.replies = bufio.NewReaderSize(replies, 64<<10)
	return c, c.cmd.Start()
}

func (c *catFile) read(name string) (raw, error) {
	if _, err := io.WriteString(c.requests, name+"\n"); err != nil {
		return raw{}, err
	}
	header, err := c.replies.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return raw{}, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return raw{}, fmt.Errorf("unexpected answer %q", header)
	}
	kind, kindErr := plumbing.ParseObjectType(fields[1])
	size, sizeErr := strconv.ParseInt(fields[2], 10, 64)
	object := raw{hash: plumbing.NewHash(fields[0]), kind: kind, size: size}
	if err := errors.Join(kindErr, sizeErr); err != nil || !c.withContent {
		return object, err
	}
	if size > MaxBytes {
		return raw{}, ErrTooLarge
	}
	object.content = make([]byte, size)
	if _, err := io.ReadFull(c.replies, object.content); err != nil {
		return raw{}, err
	}
	_, err = c.replies.Discard(len("\n"))
	return object, err
}

func (c *catFile) stop() {
	_ = c.requests.Close()
	// It may be in the middle of an object that is too large to read.
	_ = c.output.Close()
	// Whatever went wrong has already failed a read.
	_ = c.cmd.Wait()
}

// explain ends a process that broke off, and prefers its own account to a broken pipe.
func (c *catFile) explain(err error) error {
	c.stop()
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	if account := strings.TrimSpace(c.stderr.String()); account != "" {
		err = errors.New(account)
	}
	return fmt.Errorf("git cat-file: %w", err)
}
