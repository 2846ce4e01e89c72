package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

	// A host that takes longer than this to start SFTP is far away.
	slowStart = 60 * time.Millisecond

	// Every server can answer a read of safePacket in full, and OpenSSH since 8.6 one of openSSHPacket.
	safePacket    = 32 << 10
	openSSHPacket = 255 << 10
)

// Remote is a machine's files over SFTP.
type Remote struct {
	conn    *machines.Conn
	hashers [shells]func() *hasher
	hashes  atomic.Uint32
	open    context.Context // ends at Close
	close   context.CancelFunc

	mu      sync.Mutex
	clients []*sftp.Client
	turn    int
}

// OverSFTP starts SFTP on a connection. Closing the Remote closes the connection.
func OverSFTP(conn *machines.Conn) (*Remote, error) {
	r := &Remote{conn: conn}
	r.open, r.close = context.WithCancel(context.Background())
	for i := range r.hashers {
		r.hashers[i] = sync.OnceValue(r.startHasher)
	}
	start := time.Now()
	if err := r.addClient(); err != nil {
		r.Close()
		return nil, err
	}
	// Starting a shell takes round trips too. Where they are slow, spend them during the listing.
	if conn.Direct() && time.Since(start) > slowStart {
		for _, start := range r.hashers {
			start()
		}
	}
	return r, nil
}

func (r *Remote) addClient() error {
	channel, err := r.conn.SFTP()
	if err != nil {
		return err
	}
	var client *sftp.Client
	err = r.conn.Await(func() (err error) {
		client, err = sftp.NewClientPipe(channel, channel)
		return err
	})
	if err != nil {
		return explainStart(err, channel)
	}
	if _, recent := client.HasExtension("limits@openssh.com"); recent {
		if err := sftp.MaxPacketUnchecked(openSSHPacket)(client); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients = append(r.clients, client)
	return nil
}

func explainStart(err error, channel *machines.Channel) error {
	if hint.Next(err) != "" {
		return err
	}
	if ended := channel.Wait(); hint.Next(ended) != "" && channel.Stderr() != "" {
		return ended // the system's ssh could not connect
	} else if exit, ok := errors.AsType[*machines.ExitError](ended); ok && exit.Stderr != "" {
		err = exit
	}
	return hint.With(fmt.Errorf("start SFTP: %w", err),
		"check that `sftp` works to that machine: its sshd needs `Subsystem sftp`, and the shell's start-up files must print nothing")
}

// Expect implements Source.
func (r *Remote) Expect(files int, bytes int64) {
	if !r.conn.Direct() {
		return
	}
	var opening sync.WaitGroup
	for range min(maxChannels-1, files-1, files/filesPerChannel+int(bytes/bytesPerChannel)) {
		// A server that allows fewer channels is only slower.
		opening.Go(func() { _ = r.addClient() })
	}
	opening.Wait()
}

func (r *Remote) client() *sftp.Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn++
	return r.clients[r.turn%len(r.clients)]
}

// ask makes a request under the idle timeout, and tells a server's refusal from a failed connection.
func (r *Remote) ask(request func() error) error {
	err := r.conn.Await(request)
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

// ReadDir implements Source.
func (r *Remote) ReadDir(dir string) (entries []fs.FileInfo, err error) {
	err = r.ask(func() (err error) {
		entries, err = r.client().ReadDir(dir)
		return err
	})
	return entries, err
}

// Open implements Source.
func (r *Remote) Open(path string) (File, error) {
	file := remoteFile{remote: r}
	err := r.ask(func() (err error) {
		file.file, err = r.client().Open(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Close implements Source.
func (r *Remote) Close() {
	r.close()
	r.conn.Close()
}

type remoteFile struct {
	remote *Remote
	file   *sftp.File
}

func (f remoteFile) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for step := len(buffer); total < len(buffer) && err == nil; {
		var n int
		err = f.remote.ask(func() (err error) {
			n, err = f.file.ReadAt(buffer[total:min(total+step, len(buffer))], offset+int64(total))
			return err
		})
		// Across several packets, pkg/sftp takes any short reply for the end of the file. Within one it asks again.
		if total += n; errors.Is(err, io.EOF) && step > safePacket {
			step, err = safePacket, nil
		}
	}
	return total, err
}

func (f remoteFile) Stat() (info fs.FileInfo, err error) {
	err = f.remote.ask(func() (err error) {
		info, err = f.file.Stat()
		return err
	})
	return info, err
}

// Close does not spend a round trip on the answer, which cannot matter for a file that was only read.
func (f remoteFile) Close() error {
	go f.file.Close()
	return nil
}
