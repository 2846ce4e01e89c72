package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pkg/sftp"

	"hubsync/internal/base/hint"
)

// Every server can answer a read of safePacket in full. OpenSSH since 8.6 and hubsync can answer one of largePacket.
const (
	safePacket  = 32 << 10
	largePacket = 255 << 10
)

// sftpClient reads files from an SFTP server, which is either the host's own or another hubsync.
type sftpClient struct {
	*sftp.Client
	handles *handles
	// await runs a request. If that fails because the connection has, it returns the connection's error.
	await func(request func() error) error
}

// ask makes a request, and tells a server's refusal from a failed connection.
func (c *sftpClient) ask(request func() error) error {
	err := c.await(request)
	status, refused := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil || errors.Is(err, io.EOF) && hint.Next(err) == "":
		return err
	case refused:
		return Unreadable{fmt.Errorf("the server could not read it, perhaps because it is locked (%w)", status)}
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return unreadable(err)
	}
	return OutOfReach{hint.With(err, "check the machine and the network; the next run resumes the copy")}
}

func (c *sftpClient) open(path string) (_ File, err error) {
	f := sftpFile{client: c}
	f.release, err = c.handles.take(func() error {
		return c.ask(func() (err error) {
			f.file, err = c.Open(path)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

type sftpFile struct {
	client  *sftpClient
	file    *sftp.File
	release func()
}

func (f sftpFile) ReadAt(buffer []byte, offset int64) (total int, err error) {
	for step := len(buffer); total < len(buffer) && err == nil; {
		var n int
		err = f.client.ask(func() (err error) {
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

func (f sftpFile) Stat() (info fs.FileInfo, err error) {
	err = f.client.ask(func() (err error) {
		info, err = f.file.Stat()
		return err
	})
	return info, err
}

// Close does not spend a round trip on the answer, which cannot matter for a file that was only read.
func (f sftpFile) Close() error {
	go func() {
		defer f.release()
		_ = f.client.ask(f.file.Close)
	}()
	return nil
}
