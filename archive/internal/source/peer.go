package source

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"hubsync/archive/internal/channel"
	"hubsync/internal/transcript"
)

const (
	// peerPacket is what one read asks for. What has arrived of a larger one is kept if the connection drops.
	peerPacket = 256 << 10
	// Below this, compressing costs under a second, whatever the link.
	alwaysCompressed = 64 << 20
)

// strongLinks bounds the memory of a pull from many slow hosts, since undoing strong compression takes 32 MB each.
var strongLinks = semaphore.NewWeighted(2)

// Peer is the Source that asks another hubsync, which runs Serve. It believes nothing that it is told about names.
type Peer struct {
	link *channel.Link

	mu      sync.Mutex
	waiting map[uint32]*request
	last    uint32
}

// request is one that awaits its reply.
type request struct {
	number uint32
	into   []byte
	length int // of the reply
	err    error
	done   chan struct{}
}

// NewPeer reads from the link, until that ends.
func NewPeer(link *channel.Link) *Peer { return &Peer{link: link, waiting: map[uint32]*request{}} }

// List implements Source.
func (p *Peer) List(_ context.Context, rules Rules) (inventory Inventory, err error) {
	if err := p.link.SendValue(channel.List, rules); err != nil {
		return inventory, err
	}
	reply, err := p.link.ReceiveWhole()
	if err != nil {
		return inventory, err
	}
	if err := reply.Decode(channel.List, &inventory); err != nil {
		return inventory, err
	}
	go p.receive()
	inventory.Files = slices.DeleteFunc(inventory.Files, func(file Listed) bool {
		if file.Size < 0 || !isSafePath(file.Path) {
			inventory.Skipped = append(inventory.Skipped, Problem{file.Path, unsafeName})
			return true
		}
		return slices.ContainsFunc(rules.Forgotten, func(id string) bool { return transcript.NamesSession(file.Path, id) })
	})
	return inventory, nil
}

// isSafePath reports whether a name is one that a walk could have listed in some archive folder.
func isSafePath(name string) bool {
	parts := strings.Split(name, "/")
	isUnsafe := func(part string) bool { return !isSafeName(part) }
	return 2 <= len(parts) && len(parts) <= maxDepth+2 && !slices.ContainsFunc(parts, isUnsafe)
}

func (p *Peer) receive() {
	for {
		reply, err := p.link.Receive()
		if err != nil {
			return
		}
		p.mu.Lock()
		if r := p.waiting[reply.Number]; r != nil {
			delete(p.waiting, reply.Number)
			switch {
			case reply.Kind != channel.Failure:
				r.length = copy(r.into, reply.Body)
			case len(reply.Body) == 0:
				r.err = Unreadable{fs.ErrNotExist}
			default:
				r.err = Unreadable{errors.New(string(reply.Body))}
			}
			close(r.done)
		}
		p.mu.Unlock()
	}
}

// ask sends a request: an offset, a length and a name.
func (p *Peer) ask(kind channel.Kind, name string, offset, length int64, into []byte) *request {
	p.mu.Lock()
	p.last++
	r := &request{number: p.last, into: into, done: make(chan struct{})}
	p.waiting[r.number] = r
	p.mu.Unlock()
	// A failure ends the link, which await reports.
	_ = p.link.Send(channel.Message{Kind: kind, Number: r.number, Body: append(packPair(offset, length), name...)})
	return r
}

// await returns the length of the reply. Afterwards the request's buffer is no longer written to.
func (p *Peer) await(r *request) (int, error) {
	select {
	case <-r.done:
	case <-p.link.Context().Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting[r.number] != nil {
		delete(p.waiting, r.number)
		return 0, OutOfReach{context.Cause(p.link.Context())}
	}
	return r.length, r.err
}

const pairSize = 16

func packPair(a, b int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(a)), uint64(b))
}

// unpackPair returns zeros for a body that is too short.
func unpackPair(body []byte) (a, b int64, rest []byte) {
	if len(body) < pairSize {
		return 0, 0, nil
	}
	return int64(binary.BigEndian.Uint64(body)), int64(binary.BigEndian.Uint64(body[8:])), body[pairSize:]
}

// Open implements Source. It costs no round trip, so trouble with the file shows when it is read.
func (p *Peer) Open(name string) (File, error) { return peerFile{p, name}, nil }

// Hash implements Source.
func (p *Peer) Hash(name string, length int64) (sum [sha256.Size]byte, ok bool) {
	n, err := p.await(p.ask(channel.Hash, name, 0, length, sum[:]))
	return sum, err == nil && n == len(sum)
}

// Expect implements Source. It chooses how hard the other end compresses.
func (p *Peer) Expect(job Job) {
	if job.Bytes < worthMeasuring {
		return
	}
	p.compress(channel.None)
	switch link := measure(p.Open, job); {
	case link.isSlow() && strongLinks.TryAcquire(1):
		context.AfterFunc(p.link.Context(), func() { strongLinks.Release(1) })
		p.compress(channel.Strong)
	case !link.isFast() || job.Bytes < alwaysCompressed:
		p.compress(channel.Light)
	}
}

// The next read reports a link that has failed.
func (p *Peer) compress(how channel.Compression) {
	_ = p.link.Send(channel.Message{Kind: channel.Compress, Number: uint32(how)})
}

// Report tells the other end how far the copy is.
func (p *Peer) Report(done, total int64) {
	_ = p.link.Send(channel.Message{Kind: channel.Progress, Body: packPair(done, total)})
}

type peerFile struct {
	peer *Peer
	name string
}

func (f peerFile) ReadAt(buffer []byte, offset int64) (total int, err error) {
	var requests []*request
	for packet := range slices.Chunk(buffer, peerPacket) {
		requests = append(requests, f.peer.ask(channel.Read, f.name, offset, int64(len(packet)), packet))
		offset += int64(len(packet))
	}
	for _, r := range requests {
		n, failure := f.peer.await(r)
		if err != nil {
			continue
		}
		total += n
		err = failure
		if err == nil && n < len(r.into) {
			err = io.EOF
		}
	}
	return total, err
}

func (f peerFile) Stat() (fs.FileInfo, error) {
	reply := make([]byte, pairSize)
	_, err := f.peer.await(f.peer.ask(channel.Stat, f.name, 0, 0, reply))
	size, modTime, _ := unpackPair(reply)
	return peerInfo{size: max(size, 0), modTime: modTime}, err
}

func (peerFile) Close() error { return nil }

// peerInfo has the size and time, which is all that a transfer asks for.
type peerInfo struct {
	fs.FileInfo
	size, modTime int64
}

func (i peerInfo) Size() int64        { return i.size }
func (i peerInfo) ModTime() time.Time { return time.Unix(i.modTime, 0) }
