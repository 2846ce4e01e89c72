package source

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"

	"hubsync/internal/base/hint"
)

// This file is the compressed byte stream between two hubsyncs, on an SSH command's input and output.
//
// Each direction is one zstd stream. It carries SFTP or the answer to a query, and beside that only what SFTP cannot
// say: that this end is alive, how far a copy is, and how the work has ended.

// A frame is one of these bytes, the length of its body, and the body.
const (
	dataFrame byte = iota
	keepaliveFrame
	progressFrame
	endFrame
)

const (
	// Sessions read the same files again and again, so the end that sends them looks this far back for repeats.
	filesWindow = 16 << 20
	otherWindow = 1 << 20

	// flushDelay lets writes that follow each other closely share a compressed block.
	flushDelay = time.Millisecond
	// keepalivesPerTimeout lets a few keepalives be late before the other end gives up.
	keepalivesPerTimeout = 4
	// maxValue bounds a listing or a result. The listing of a million files is about this long.
	maxValue = 128 << 20

	resumes = "check the machine and the network; the next run resumes where this one stopped"
)

// StreamOptions describe one end of a stream.
type StreamOptions struct {
	Peer       string        // the other machine's name, for messages
	Timeout    time.Duration // how long the other end may be silent
	SendsFiles bool          // this end compresses harder
	// Progress, if set, receives what the other end passes to Report.
	Progress func(done, total int64)
}

// Stream is one end of a channel. It fails when the other end is silent for too long, even if the reader and
// writer that it was opened on cannot be interrupted.
type Stream struct {
	StreamOptions
	ctx  context.Context
	stop context.CancelCauseFunc

	received     *io.PipeReader
	waitingSince atomic.Pointer[time.Time] // nil unless a read from the other end is under way
	ending       atomic.Pointer[ending]    // what the other end passed to End
	stuck        atomic.Pointer[func() bool]

	writing sync.Mutex
	encoder *zstd.Encoder
	flusher *time.Timer
	sending *io.PipeWriter
	ended   bool
	drained chan struct{} // closed once everything has left this process
}

// ending is the body of the last frame.
type ending struct {
	Failure *hint.Notice    `json:"failure,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

var errEnded = errors.New("the channel is closed")

// OpenStream starts a stream, which lasts until either end calls End, or until it is closed or ctx ends.
func OpenStream(ctx context.Context, in io.Reader, out io.Writer, options StreamOptions) *Stream {
	s := &Stream{StreamOptions: options, drained: make(chan struct{})}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	var receiving *io.PipeWriter
	var sent *io.PipeReader
	s.received, receiving = io.Pipe()
	sent, s.sending = io.Pipe()
	context.AfterFunc(s.ctx, func() {
		receiving.CloseWithError(context.Cause(s.ctx))
		sent.CloseWithError(context.Cause(s.ctx))
	})

	level, window := zstd.SpeedFastest, otherWindow
	if options.SendsFiles {
		level, window = zstd.SpeedBetterCompression, filesWindow
	}
	// SSH checks the bytes already. Only a wrong option is an error.
	s.encoder, _ = zstd.NewWriter(s.sending, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(2), zstd.WithEncoderCRC(false))
	s.flusher = time.AfterFunc(flushDelay, s.flush)

	go func() {
		defer close(s.drained)
		// A failed write is left for the reading side to report, since the other end may have said why it left.
		_, _ = io.CopyBuffer(struct{ io.Writer }{out}, sent, make([]byte, 128<<10))
		_, _ = io.Copy(io.Discard, sent)
	}()
	go func() {
		err := s.receive(in, receiving)
		if s.ending.Load() == nil {
			err = s.lost(err)
			s.stop(err)
		}
		receiving.CloseWithError(err)
	}()
	go s.every(s.checkSilence)
	go s.every(s.sendKeepalive)
	return s
}

// Context ends when the stream fails or is closed, and its cause says why.
func (s *Stream) Context() context.Context { return s.ctx }

// Close abandons the stream. The connection is the caller's to close.
func (s *Stream) Close() { s.stop(errEnded) }

// Read returns io.EOF once the other end has ended well, and otherwise its failure or the connection's.
func (s *Stream) Read(buffer []byte) (int, error) { return s.received.Read(buffer) }

// Write is safe for concurrent use.
func (s *Stream) Write(data []byte) (int, error) {
	if err := s.send(dataFrame, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Send writes a value in gob, which unlike JSON keeps file names that are not UTF-8.
func (s *Stream) Send(value any) error { return gob.NewEncoder(s).Encode(value) }

// Receive reads what the other end has passed to Send. That end must then wait for an answer before it writes more.
func (s *Stream) Receive(value any) error {
	if err := gob.NewDecoder(io.LimitReader(s, maxValue)).Decode(value); err != nil {
		return cmp.Or(s.Err(), err)
	}
	return nil
}

// Err returns why the stream has failed, at either end, or nil.
func (s *Stream) Err() error {
	if end := s.ending.Load(); end != nil && end.Failure != nil {
		return hint.With(errors.New(end.Failure.Message), "%s", end.Failure.Next)
	}
	return context.Cause(s.ctx)
}

// Report tells the other end how far a copy is.
func (s *Stream) Report(done, total int64) {
	body, _ := json.Marshal([2]int64{done, total})
	_ = s.send(progressFrame, body) // the next read reports a stream that has failed
}

// End sends this end's result or failure, and returns once that has left this process. Only the first call counts.
func (s *Stream) End(result any, failure error) {
	var end ending
	if failure == nil {
		end.Result, failure = json.Marshal(result)
	}
	if failure != nil {
		end.Failure = new(hint.NoticeOf(failure))
	}
	body, _ := json.Marshal(end)
	_ = s.send(endFrame, body) // if this fails, there is nobody left to tell
	select {
	case <-s.drained:
	case <-s.ctx.Done():
	}
}

// Result waits for the other end to call End, and decodes its result into value unless that is nil.
func (s *Stream) Result(value any) error {
	if _, err := io.Copy(io.Discard, s); err != nil || value == nil {
		return err
	}
	return json.Unmarshal(s.ending.Load().Result, value)
}

// SilentWhen holds back each keepalive for which stuck is true, so that a hung disk here is a stall there.
func (s *Stream) SilentWhen(stuck func() bool) { s.stuck.Store(&stuck) }

func (s *Stream) send(kind byte, body []byte) error {
	// The timer is set only after the lock is free, or else flush could take this write for a later one.
	defer s.flusher.Reset(flushDelay)
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.ended {
		return errEnded
	}
	_, err := s.encoder.Write(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body))))
	if err == nil {
		_, err = s.encoder.Write(body)
	}
	if kind == endFrame {
		s.ended = true
		return errors.Join(err, s.encoder.Flush(), s.sending.Close())
	}
	return err
}

func (s *Stream) flush() {
	// A write that holds the lock sets the timer again.
	if s.writing.TryLock() {
		defer s.writing.Unlock()
		_ = s.encoder.Flush() // the next write returns the same error
	}
}

// receive passes on the other end's data until its last frame, and returns what Read is to return then.
func (s *Stream) receive(in io.Reader, data io.Writer) error {
	// With a concurrency of one, the decoder reads no block before it is needed.
	plain, err := zstd.NewReader(bufio.NewReaderSize(watchedReader{in, &s.waitingSince}, 64<<10),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(filesWindow), zstd.WithDecoderLowmem(false))
	if err != nil {
		return err
	}
	defer plain.Close()
	header, buffer := make([]byte, 5), make([]byte, 128<<10)
	for {
		if _, err := io.ReadFull(plain, header); err != nil {
			return err
		}
		body := io.LimitReader(plain, min(maxValue, int64(binary.BigEndian.Uint32(header[1:]))))
		if header[0] == dataFrame {
			if _, err := io.CopyBuffer(data, body, buffer); err != nil {
				return err
			}
			continue
		}
		content, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		var progress [2]int64
		switch {
		case header[0] == progressFrame && s.Progress != nil && json.Unmarshal(content, &progress) == nil:
			s.Progress(progress[0], progress[1])
		case header[0] == endFrame:
			var end ending
			if err := json.Unmarshal(content, &end); err != nil {
				return err
			}
			s.ending.Store(&end)
			if end.Failure != nil {
				return s.Err()
			}
			return io.EOF
		}
	}
}

func (s *Stream) lost(cause error) error {
	if hint.Next(cause) != "" {
		return cause
	}
	// The cause is not wrapped, because an io.EOF must not pass for the end of the data.
	return hint.With(fmt.Errorf("the connection to %s was lost: %s", s.Peer, cause.Error()), resumes)
}

func (s *Stream) every(step func()) {
	ticker := time.NewTicker(max(s.Timeout/keepalivesPerTimeout, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			step()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Stream) sendKeepalive() {
	if stuck := s.stuck.Load(); stuck == nil || !(*stuck)() {
		_ = s.send(keepaliveFrame, nil) // the next read reports a stream that has failed
	}
}

func (s *Stream) checkSilence() {
	if since := s.waitingSince.Load(); since == nil || time.Since(*since) <= s.Timeout {
		return
	}
	stall := hint.With(fmt.Errorf("%s stalled: timed out after %s without progress", s.Peer, s.Timeout), resumes)
	// The other end is told too, in case only one direction has failed.
	time.AfterFunc(time.Second, func() { s.stop(stall) })
	s.End(nil, stall)
	s.stop(stall)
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
