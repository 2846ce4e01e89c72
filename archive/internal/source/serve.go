package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"hubsync/archive/internal/channel"
)

// mostRequests is several times what a Peer has waiting.
const mostRequests = 8192

// server answers a Peer. It only reads, and only the files that it has listed.
type server struct {
	link     *channel.Link
	sessions *Sessions
	working  atomic.Int64
	// read is the file that each name meant when it was first read. Each request opens the file anew.
	read sync.Map
}

type job struct {
	kind           channel.Kind
	number         uint32
	name           string
	offset, length int64
}

// Serve lets the Peer at the other end read sessions on this machine, and returns the message that ends its work.
// Progress may be nil.
func Serve(link *channel.Link, sessions *Sessions, progress func(done, total int64)) (channel.Message, error) {
	s := &server{link: link, sessions: sessions}
	if local, ok := sessions.FS.(*Local); ok {
		var before int64
		link.SilentWhen(func() bool {
			idle := local.activity.Load() == before
			before = local.activity.Load()
			return idle && s.working.Load() > 0
		})
	}
	m, err := link.ReceiveWhole()
	if err != nil || m.Kind != channel.List {
		return m, err
	}
	if err := s.list(m); err != nil {
		return m, errors.Join(err, link.SendFailure(err))
	}

	jobs := make(chan job, mostRequests)
	defer close(jobs)
	for range localAtOnce {
		go s.work(jobs)
	}
	for {
		m, err := link.ReceiveWhole()
		if err != nil {
			return m, err
		}
		first, second, name := unpackPair(m.Body)
		switch m.Kind {
		case channel.Read, channel.Stat, channel.Hash:
			// Waiting here for room would keep the link from noticing a stall.
			if len(jobs) == mostRequests {
				return m, channel.Unexpected(m)
			}
			jobs <- job{m.Kind, m.Number, string(name), first, second}
		case channel.Compress:
			err = link.SetCompression(channel.Compression(m.Number))
		case channel.Progress:
			if progress != nil {
				progress(first, second)
			}
		default:
			return m, nil
		}
		if err != nil {
			return m, err
		}
	}
}

func (s *server) list(request channel.Message) error {
	var rules Rules
	if err := request.Decode(channel.List, &rules); err != nil {
		return err
	}
	s.working.Add(1)
	defer s.working.Add(-1)
	inventory, err := s.sessions.List(s.link.Context(), rules)
	if err != nil {
		return err
	}
	if err := s.link.SetCompression(channel.Light); err != nil {
		return err
	}
	return s.link.SendValue(channel.List, inventory)
}

func (s *server) work(jobs <-chan job) {
	var buffer []byte
	for j := range jobs {
		if buffer == nil {
			buffer = make([]byte, peerPacket)
		}
		s.working.Add(1)
		body, err := s.answer(j, buffer)
		s.working.Add(-1)
		reply := channel.Message{Kind: j.kind, Number: j.number, Body: body}
		if errors.Is(err, fs.ErrNotExist) {
			reply.Kind, reply.Body = channel.Failure, nil
		} else if err != nil {
			reply.Kind, reply.Body = channel.Failure, []byte(err.Error())
		}
		if s.link.Send(reply) != nil {
			return
		}
	}
}

func (s *server) answer(j job, buffer []byte) ([]byte, error) {
	if j.kind == channel.Hash {
		sum, ok := s.sessions.Hash(j.name, j.length)
		if !ok {
			return nil, nil
		}
		return sum[:], nil
	}
	file, err := s.sessions.Open(j.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if j.kind == channel.Stat {
		s.read.Store(j.name, info)
		return packPair(info.Size(), info.ModTime().Unix()), nil
	}
	if j.offset > 0 || j.length < info.Size() {
		// A file that was replaced between two reads seems to end, which makes its transfer start again.
		if first, _ := s.read.LoadOrStore(j.name, info); !os.SameFile(first.(fs.FileInfo), info) {
			return nil, nil
		}
	}
	n, err := file.ReadAt(buffer[:min(max(j.length, 0), peerPacket)], j.offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}
