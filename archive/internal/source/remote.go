package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"

	"hubsync/internal/hint"
	"hubsync/machines"
)

const (
	// A channel has at most 2 MB in flight, which caps its speed on a slow round
	// trip. sshd allows ten. Each costs the host a process, so a small job gets few.
	maxChannels     = 8
	bytesPerChannel = 8 << 20
	filesPerChannel = 500

	// ssh compresses on one core, which is too slow for even a modest link.
	compressedLanes = 2

	// A host that takes longer than this to start SFTP is far away.
	slowStart = 60 * time.Millisecond

	// Every server can answer a read of safePacket in full, and OpenSSH since 8.6 one of openSSHPacket.
	safePacket    = 32 << 10
	openSSHPacket = 255 << 10
)

// Remote is a machine's files over SFTP.
type Remote struct {
	conn    *machines.Conn
	far     bool
	home    func() string
	handles *handles
	hashers [shells]func() *hasher
	hashes  atomic.Uint32
	open    context.Context // ends at Close
	close   context.CancelFunc

	mu    sync.Mutex
	lanes []lane
	turn  int
}

// lane is one SFTP session, and the connection that it runs on.
type lane struct {
	*sftp.Client
	conn *machines.Conn
}

// OverSFTP starts SFTP on a connection, which stays the caller's to close.
func OverSFTP(conn *machines.Conn) (*Remote, error) {
	start := time.Now()
	first, err := startLane(conn)
	if err != nil {
		return nil, err
	}
	r := &Remote{conn: conn, far: time.Since(start) > slowStart, handles: newHandles(), lanes: []lane{first}}
	r.open, r.close = context.WithCancel(context.Background())
	r.home = sync.OnceValue(func() (dir string) {
		// Without it, relative paths go unhashed.
		_ = first.ask(func() (err error) {
			dir, err = first.Getwd()
			return err
		})
		return dir
	})
	for i := range r.hashers {
		r.hashers[i] = sync.OnceValue(r.startHasher)
	}
	return r, nil
}

// WarmUp starts the shells that hash files now, where that takes slow round trips that a listing can hide.
func (r *Remote) WarmUp() {
	if r.conn.Direct() && r.far {
		for _, start := range r.hashers {
			start()
		}
	}
}

func startLane(conn *machines.Conn) (lane, error) {
	channel, err := conn.SFTP()
	if err != nil {
		return lane{}, err
	}
	var client *sftp.Client
	err = conn.Await(func() (err error) {
		client, err = sftp.NewClientPipe(channel, channel)
		return err
	})
	if err != nil {
		return lane{}, explainStart(err, channel)
	}
	if _, recent := client.HasExtension("limits@openssh.com"); recent {
		err = sftp.MaxPacketUnchecked(openSSHPacket)(client)
	}
	return lane{client, conn}, err
}

// startLanes returns the sessions that started. A server that allows fewer is only slower.
func startLanes(conns []*machines.Conn) (lanes []lane) {
	var mu sync.Mutex
	var starting sync.WaitGroup
	for _, conn := range conns {
		starting.Go(func() {
			if started, err := startLane(conn); err == nil {
				mu.Lock()
				defer mu.Unlock()
				lanes = append(lanes, started)
			}
		})
	}
	starting.Wait()
	return lanes
}

func explainStart(err error, channel *machines.Channel) error {
	if hint.Next(err) != "" {
		return err
	}
	ended := channel.Wait()
	if hint.Next(ended) != "" && channel.Stderr() != "" {
		return ended // the system's ssh could not connect
	}
	if exit, ok := errors.AsType[*machines.ExitError](ended); ok && exit.Stderr != "" {
		err = exit
	}
	return hint.With(fmt.Errorf("start SFTP: %w", err),
		"check that `sftp` works to that machine: its sshd needs `Subsystem sftp`, "+
			"and the shell's start-up files must print nothing")
}

// Expect implements FS. A large job gets compression if the link is slow, and otherwise more channels.
func (r *Remote) Expect(job Job) {
	if job.Bytes >= worthMeasuring && r.compressIfSlow(job) || !r.conn.Direct() {
		return
	}
	wanted := min(maxChannels-1, job.Files-1, job.Files/filesPerChannel+int(job.Bytes/bytesPerChannel))
	more := startLanes(slices.Repeat([]*machines.Conn{r.conn}, max(wanted, 0)))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lanes = append(r.lanes, more...)
}

// compressIfSlow reports whether it has moved the transfer to the system's ssh, which can compress.
func (r *Remote) compressIfSlow(job Job) bool {
	var conns []*machines.Conn
	for range compressedLanes {
		if conn := r.conn.Compressed(); conn != nil {
			conns = append(conns, conn)
		}
	}
	if conns == nil {
		return false
	}
	compressed := sync.OnceValue(func() []lane { return startLanes(conns) })
	if r.far {
		go compressed() // the logins take many round trips, which the measuring can hide
	}
	if measure(r.Open, job).isSlow() && len(compressed()) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lanes = compressed()
		return true
	}
	for _, conn := range conns {
		conn.Close()
	}
	return false
}

func (r *Remote) lane() lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn++
	return r.lanes[r.turn%len(r.lanes)]
}

// ask makes a request under the idle timeout, and tells a server's refusal from a failed connection.
func (l lane) ask(request func() error) error {
	err := l.conn.Await(request)
	status, refused := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case refused:
		return Unreadable{fmt.Errorf("the server could not read it, perhaps because it is locked (%w)", status)}
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return unreadable(err)
	}
	return OutOfReach{hint.With(err, "check the machine and the network; the next run resumes the copy")}
}

// Home implements FS.
func (r *Remote) Home() string { return r.home() }

// ReadDir implements FS.
func (r *Remote) ReadDir(dir string) (entries []fs.FileInfo, err error) {
	l := r.lane()
	release, err := r.handles.take(func() error {
		return l.ask(func() (err error) {
			entries, err = l.ReadDir(dir)
			return err
		})
	})
	if err == nil {
		release()
	}
	return entries, err
}

// Open implements FS.
func (r *Remote) Open(path string) (_ File, err error) {
	f := remoteFile{lane: r.lane()}
	f.release, err = r.handles.take(func() error {
		return f.lane.ask(func() (err error) {
			f.file, err = f.lane.Open(path)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Close stops the shells.
func (r *Remote) Close() { r.close() }

type remoteFile struct {
	lane    lane
	file    *sftp.File
	release func()
}

func (f remoteFile) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for step := len(buffer); total < len(buffer) && err == nil; {
		var n int
		err = f.lane.ask(func() (err error) {
			n, err = f.file.ReadAt(buffer[total:min(total+step, len(buffer))], offset+int64(total))
			return err
		})
		// Across several packets, pkg/sftp takes any short reply for the end of the file. Within one it asks again.
		total += n
		if errors.Is(err, io.EOF) && step > safePacket {
			step, err = safePacket, nil
		}
	}
	return total, err
}

func (f remoteFile) Stat() (info fs.FileInfo, err error) {
	err = f.lane.ask(func() (err error) {
		info, err = f.file.Stat()
		return err
	})
	return info, err
}

// Close does not spend a round trip on the answer, which cannot matter for a file that was only read.
func (f remoteFile) Close() error {
	go func() {
		defer f.release()
		_ = f.lane.ask(f.file.Close)
	}()
	return nil
}
