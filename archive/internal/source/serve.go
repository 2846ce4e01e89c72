package source

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pkg/sftp"
)

// The SFTP server has two folders. /files/NAME is a file that was listed, and /sha256/LENGTH/NAME is the hash of
// that file's first LENGTH bytes.
const (
	filesFolder  = "/files/"
	hashesFolder = "/sha256/"
)

// server has the handlers of an SFTP server that only reads, and only the files that were listed.
type server struct {
	sessions *Sessions
	working  atomic.Int64
	// firstRead is the file that each name meant when it was first read. Each request opens the file anew,
	// so that a client with many handles cannot use up this process's open files.
	firstRead sync.Map
}

// Serve lets the Peer at the other end list and read sessions on this machine, until that ends the stream.
func Serve(stream *Stream, sessions *Sessions) error {
	s := &server{sessions: sessions}
	if local, ok := sessions.FS.(*Local); ok {
		var before int64
		stream.SilentWhen(func() bool {
			idle := local.activity.Load() == before
			before = local.activity.Load()
			return idle && s.working.Load() > 0
		})
	}
	err := s.list(stream)
	if err == nil {
		handlers := sftp.Handlers{FileGet: s, FileList: s, FilePut: s, FileCmd: s}
		err = sftp.NewRequestServer(keptOpen{stream, stream}, handlers, sftp.WithRSMaxTxPacket(largePacket)).Serve()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // the other end has finished, perhaps with requests still open
	}
	return cmp.Or(stream.Err(), err)
}

func (s *server) list(stream *Stream) error {
	defer s.work()()
	inventory, err := s.sessions.List(stream.Context())
	if err != nil {
		return err
	}
	return stream.Send(inventory)
}

// work counts an operation on the disk until done is called.
func (s *server) work() (done func()) {
	s.working.Add(1)
	return func() { s.working.Add(-1) }
}

type readerAt func(buffer []byte, offset int64) (int, error)

func (r readerAt) ReadAt(buffer []byte, offset int64) (int, error) { return r(buffer, offset) }

// Fileread leaves all work to the reads, which pkg/sftp runs side by side.
func (s *server) Fileread(r *sftp.Request) (io.ReaderAt, error) {
	if name, ok := strings.CutPrefix(r.Filepath, filesFolder); ok {
		return readerAt(func(buffer []byte, offset int64) (int, error) {
			n, err := s.read(name, buffer, offset)
			return n, statusOf(err)
		}), nil
	}
	rest, isHash := strings.CutPrefix(r.Filepath, hashesFolder)
	number, name, _ := strings.Cut(rest, "/")
	length, err := strconv.ParseInt(number, 10, 64)
	if !isHash || err != nil {
		return nil, sftp.ErrSSHFxNoSuchFile
	}
	return readerAt(func(buffer []byte, offset int64) (int, error) {
		defer s.work()()
		sum, ok := s.sessions.Hash(name, length)
		if !ok || offset != 0 {
			return 0, io.EOF
		}
		return copy(buffer, sum[:]), nil
	}), nil
}

func (s *server) read(name string, buffer []byte, offset int64) (int, error) {
	defer s.work()()
	file, err := s.sessions.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if offset > 0 || int64(len(buffer)) < info.Size() {
		// A file that was replaced between two reads seems to end, which makes its transfer start again.
		if first, known := s.firstRead.LoadOrStore(name, info); known && !sameFile(first.(fs.FileInfo), info) {
			return 0, io.EOF
		}
	}
	return file.ReadAt(buffer, offset)
}

func sameFile(a, b fs.FileInfo) bool { return a == b || os.SameFile(a, b) }

// Filelist answers only Stat, with which a transfer starts again.
func (s *server) Filelist(r *sftp.Request) (sftp.ListerAt, error) {
	name, ok := strings.CutPrefix(r.Filepath, filesFolder)
	if !ok || r.Method != "Stat" {
		return nil, sftp.ErrSSHFxOpUnsupported
	}
	defer s.work()()
	file, err := s.sessions.Open(name)
	if err != nil {
		return nil, statusOf(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, statusOf(err)
	}
	s.firstRead.Store(name, info)
	return oneFile{info}, nil
}

type oneFile struct{ fs.FileInfo }

func (f oneFile) ListAt(into []fs.FileInfo, _ int64) (int, error) {
	return copy(into, []fs.FileInfo{f.FileInfo}), io.EOF
}

func (*server) Filewrite(*sftp.Request) (io.WriterAt, error) { return nil, sftp.ErrSSHFxOpUnsupported }
func (*server) Filecmd(*sftp.Request) error                  { return sftp.ErrSSHFxOpUnsupported }

// statusOf gives an error its SFTP status, which pkg/sftp cannot find inside a wrapped one.
func statusOf(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return sftp.ErrSSHFxNoSuchFile
	case errors.Is(err, fs.ErrPermission):
		return sftp.ErrSSHFxPermissionDenied
	}
	return err
}
