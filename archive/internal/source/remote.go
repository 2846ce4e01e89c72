package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pkg/sftp"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub/project"
	"hubsync/machines"
)

const (
	// A host that takes longer than slowStart to start SFTP is far away, and its link is probably slow too.
	slowStart = 60 * time.Millisecond
	// A smaller copy is over before a second login could pay.
	worthCompressing = 4 << 20
	// ssh compresses on one core, which cannot fill even a link of 50 Mbit/s.
	compressedConnections = 2
)

// Remote is the files of a machine without hubsync, through its own SFTP server.
type Remote struct {
	conn   *machines.Conn
	client *sftpClient
	far    bool
	// compressed, once CompressFor has filled it, opens the files in turn.
	compressed []*sftpClient
	turn       atomic.Uint32
}

// OverSFTP starts SFTP on a connection, which stays the caller's to close.
func OverSFTP(conn *machines.Conn) (*Remote, error) {
	start := time.Now()
	client, err := startSFTP(conn)
	if err != nil {
		return nil, err
	}
	return &Remote{conn: conn, client: client, far: time.Since(start) > slowStart}, nil
}

func startSFTP(conn *machines.Conn) (*sftpClient, error) {
	channel, err := conn.SFTP()
	if err != nil {
		return nil, err
	}
	var client *sftp.Client
	err = conn.Await(func() (err error) {
		client, err = sftp.NewClientPipe(channel, channel)
		return err
	})
	if err != nil {
		return nil, explainStart(err, channel)
	}
	if _, recent := client.HasExtension("limits@openssh.com"); recent {
		err = sftp.MaxPacketUnchecked(largePacket)(client)
	}
	return &sftpClient{client, newHandles(), conn.Await}, err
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

// CompressFor moves a large copy from a distant host to the system's ssh, because the built-in client cannot
// compress. If that fails, the copy is only slower. No file may be open during the call.
func (r *Remote) CompressFor(bytes int64) {
	if !r.far || bytes < worthCompressing {
		return
	}
	var mu sync.Mutex
	var starting sync.WaitGroup
	for range compressedConnections {
		conn := r.conn.Compressed()
		if conn == nil {
			break
		}
		starting.Go(func() {
			if client, err := startSFTP(conn); err == nil {
				mu.Lock()
				defer mu.Unlock()
				r.compressed = append(r.compressed, client)
			}
		})
	}
	starting.Wait()
}

// followLinks returns, for globs of folders, the globs of the places that their symlinks lead to on the host.
// The agents record a session's real folder, and the gate cannot look at that host's disk.
func (r *Remote) followLinks(globs []string) (targets []string) {
	follow := func(dir, pattern string) {
		// A folder that does not exist has no sessions, and a lost connection fails the next read too.
		_ = r.client.ask(func() error {
			target, err := r.client.RealPath(dir)
			if err == nil {
				targets = append(targets, path.Join(project.EscapeGlob(target), pattern))
			}
			return err
		})
	}
	for _, glob := range globs {
		base, pattern := doublestar.SplitPattern(path.Join(SFTPPath(glob), "**"))
		first, rest, _ := strings.Cut(pattern, "/")
		if base != "." {
			follow(base, pattern)
		}
		if first == "**" {
			continue
		}
		// A wildcard may stand for a link too, as in ~/clients/*.
		entries, _ := r.ReadDir(base)
		for _, entry := range entries {
			if entry.Mode()&fs.ModeSymlink != 0 && doublestar.MatchUnvalidated(first, entry.Name()) {
				follow(path.Join(base, entry.Name()), rest)
			}
		}
	}
	return targets
}

// Home implements FS.
func (r *Remote) Home() (dir string) {
	_ = r.client.ask(func() (err error) {
		dir, err = r.client.Getwd()
		return err
	})
	// SFTP puts a slash before a Windows drive. With it, an exclusion such as ~/private would match no folder.
	if drive := strings.TrimPrefix(dir, "/"); files.HasDrive(drive) {
		return drive
	}
	return dir
}

// ReadDir implements FS.
func (r *Remote) ReadDir(dir string) (entries []fs.FileInfo, err error) {
	release, err := r.client.handles.take(func() error {
		return r.client.ask(func() (err error) {
			entries, err = r.client.ReadDir(dir)
			return err
		})
	})
	if err == nil {
		release()
	}
	return entries, err
}

// Open implements FS.
func (r *Remote) Open(path string) (File, error) {
	if len(r.compressed) == 0 {
		return r.client.open(path)
	}
	return r.compressed[r.turn.Add(1)%uint32(len(r.compressed))].open(path)
}
