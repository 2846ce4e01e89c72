// Package channel carries messages between two hubsyncs over one stream, such as an SSH command's input and output.
//
// A message is a kind, a number that ties a reply to its request, and a body.
// Each direction is compressed by itself, and its sender may change how hard.
package channel

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"hubsync/internal/hint"
)

// maxBody is the most that one message holds. Anything longer is sent in parts.
const maxBody = 1 << 20

const (
	headerSize = 9 // kind, number, length
	bufferSize = 64 << 10
	// beatsPerTimeout lets a few signs of life be late before the other end gives up.
	beatsPerTimeout = 4
)

// Kind says what a message means.
type Kind byte

// The first three are the link's own, and are never received.
const (
	heartbeat Kind = iota
	newCompression
	flushed

	Hello    // what the caller wants
	Part     // a piece of a long reply
	Done     // the end of a reply, or of the whole job
	Failure  // the end of a reply that went wrong
	List     // what files are there?
	Read     // a part of a file
	Stat     // a file's size and time, as they are now
	Hash     // the hash of a file's first bytes
	Compress // how hard the files should be compressed
	Progress // the bytes done, and the total
)

// Message is one unit of the conversation.
type Message struct {
	Kind   Kind
	Number uint32
	Body   []byte
}

// Link is one end of a channel. It fails when the other end is silent for too long.
// Neither the stream's reads nor its writes need to be interruptible.
type Link struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	outgoing chan parcel
	incoming chan Message
	handled  chan struct{}
	holding  bool // Receive's caller has the reader's buffer
	relief   relief

	waitingSince atomic.Pointer[time.Time] // nil unless a read is under way
	stuck        atomic.Pointer[func() bool]
}

type parcel struct {
	Message
	taken chan struct{}
}

// Open starts a link to the named machine. It lasts until it is closed, or ctx ends.
func Open(ctx context.Context, in io.Reader, out io.Writer, peer string) *Link {
	l := &Link{outgoing: make(chan parcel), incoming: make(chan Message), handled: make(chan struct{})}
	l.ctx, l.end = context.WithCancelCause(ctx)
	l.relief.out = out
	lost := func(err error) {
		if hint.Next(err) == "" {
			err = hint.With(fmt.Errorf("the connection to %s was lost: %w", peer, err), resumes)
		}
		l.end(err)
	}
	go func() { lost(l.readAll(in)) }()
	go func() {
		if err := l.writeAll(&l.relief); err != nil {
			// The other end may have said why it left, just before it did.
			time.AfterFunc(time.Second, func() { lost(err) })
		}
	}()
	return l
}

const resumes = "check the machine and the network; the next run resumes where this one stopped"

// Context ends with the link, and its cause says why.
func (l *Link) Context() context.Context { return l.ctx }

// Close ends the link. The stream is the caller's to close.
func (l *Link) Close() { l.end(errors.New("the channel is closed")) }

// Watch fails the link once the other end has been silent for timeout, and sends signs of life so that it does not
// do the same.
func (l *Link) Watch(peer string, timeout time.Duration) {
	every := func(step func()) {
		ticker := time.NewTicker(max(timeout/beatsPerTimeout, time.Millisecond))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				step()
			case <-l.ctx.Done():
				return
			}
		}
	}
	go every(func() {
		if since := l.waitingSince.Load(); since != nil && time.Since(*since) > timeout {
			l.giveUp(hint.With(fmt.Errorf("%s stalled: timed out after %s without progress", peer, timeout), resumes))
		}
	})
	go every(func() {
		if stuck := l.stuck.Load(); stuck == nil || !(*stuck)() {
			_ = l.Send(Message{Kind: heartbeat}) // a failure ends the link
		}
	})
}

// giveUp tells the other end why, in case only one direction has failed.
func (l *Link) giveUp(why error) {
	time.AfterFunc(time.Second, func() { l.end(why) })
	_ = errors.Join(l.SendFailure(why), l.Flush())
	l.end(why)
}

// SilentWhen holds back each sign of life for which stuck is true, so that a hung disk here is a stall there.
func (l *Link) SilentWhen(stuck func() bool) { l.stuck.Store(&stuck) }

// Send returns once the message's body may be used again. It is safe for concurrent use.
func (l *Link) Send(m Message) error {
	p := parcel{l.relief.pack(m), make(chan struct{})}
	select {
	case l.outgoing <- p:
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
	select {
	case <-p.taken:
		return nil
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// Flush returns once everything sent so far has left this process.
func (l *Link) Flush() error { return l.Send(Message{Kind: flushed}) }

// SetCompression applies to everything that is sent from now on.
func (l *Link) SetCompression(c Compression) error {
	l.relief.wanted.Store(c == Strong)
	return l.Send(Message{Kind: newCompression, Number: uint32(c)})
}

// Receive returns the next message, whose body is valid until the next call. One goroutine at a time may call it.
func (l *Link) Receive() (Message, error) {
	if l.holding {
		l.holding = false
		select {
		case l.handled <- struct{}{}:
		case <-l.ctx.Done():
		}
	}
	select {
	case m := <-l.incoming:
		l.holding = true
		return m, nil
	case <-l.ctx.Done():
		return Message{}, context.Cause(l.ctx)
	}
}

func (l *Link) writeAll(out io.Writer) error {
	w := &compressor{raw: bufio.NewWriterSize(out, bufferSize)}
	for {
		var p parcel
		select {
		case p = <-l.outgoing:
		default:
			// Messages that follow each other closely share a block and a write.
			if err := w.flush(); err != nil {
				return err
			}
			select {
			case p = <-l.outgoing:
			case <-l.ctx.Done():
				return nil
			}
		}
		if err := w.send(p.Message); err != nil {
			return err
		}
		close(p.taken)
	}
}

func (c *compressor) send(m Message) error {
	if m.Kind == flushed {
		return c.flush()
	}
	header := binary.BigEndian.AppendUint32([]byte{byte(m.Kind)}, m.Number)
	header = binary.BigEndian.AppendUint32(header, uint32(len(m.Body)))
	if err := c.write(header, m.Body); err != nil || m.Kind != newCompression {
		return err
	}
	return c.change(Compression(m.Number))
}

func (l *Link) readAll(in io.Reader) error {
	raw := bufio.NewReaderSize(watchedReader{in, &l.waitingSince}, bufferSize)
	var plain io.Reader = raw
	var body []byte
	var unpacking unpacker
	for {
		m, err := readMessage(plain, body)
		if err != nil {
			return err
		}
		body = m.Body
		m, err = unpacking.unpack(m)
		if err != nil {
			return err
		}
		switch m.Kind {
		case heartbeat:
		case newCompression:
			plain, err = expand(raw, Compression(m.Number))
		default:
			err = l.deliver(m)
		}
		if err != nil {
			return err
		}
	}
}

func readMessage(in io.Reader, buffer []byte) (Message, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return Message{}, err
	}
	length := binary.BigEndian.Uint32(header[5:])
	if length > maxBody {
		return Message{}, hint.With(errors.New("the other end does not speak hubsync's channel"),
			"keep the start-up files of its shell from printing, and upgrade hubsync on both machines")
	}
	if int(length) > cap(buffer) {
		buffer = make([]byte, length)
	}
	m := Message{Kind: Kind(header[0]), Number: binary.BigEndian.Uint32(header[1:]), Body: buffer[:length]}
	_, err := io.ReadFull(in, m.Body)
	return m, err
}

// deliver waits until the message has been dealt with, so that the stream's end never overtakes it.
func (l *Link) deliver(m Message) error {
	select {
	case l.incoming <- m:
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
	select {
	case <-l.handled:
		return nil
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// watchedReader notes since when a read has been waiting.
type watchedReader struct {
	io.Reader
	since *atomic.Pointer[time.Time]
}

func (r watchedReader) Read(buffer []byte) (int, error) {
	r.since.Store(new(time.Now()))
	defer r.since.Store(nil)
	return r.Reader.Read(buffer)
}
