package channel

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Strong compression runs on one core, and may fall behind the link. While it does, another
// core compresses some messages lightly, each by itself. The stream then passes over those quickly.

const (
	// packed is added to the Kind of such a message.
	packed       Kind = 0x80
	worthPacking      = 16 << 10

	// A write that takes longer than blockedAfter has had to wait for the link.
	blockedAfter = 3 * time.Millisecond
	// A link that has kept no write waiting for hungryAfter could carry more.
	hungryAfter = 250 * time.Millisecond
)

// relief writes to a stream, and packs messages while the stream keeps no write waiting.
type relief struct {
	out          io.Writer
	wanted       atomic.Bool
	writingSince atomic.Pointer[time.Time] // nil unless a write is under way
	blockedAt    atomic.Pointer[time.Time]

	packing sync.Mutex
	encoder *zstd.Encoder
}

func (r *relief) Write(data []byte) (int, error) {
	start := time.Now()
	r.writingSince.Store(&start)
	defer r.writingSince.Store(nil)
	n, err := r.out.Write(data)
	if time.Since(start) > blockedAfter {
		r.blockedAt.Store(new(time.Now()))
	}
	return n, err
}

func (r *relief) isHungry() bool {
	writing, blocked := r.writingSince.Load(), r.blockedAt.Load()
	isWaiting := writing != nil && time.Since(*writing) > blockedAfter
	return !isWaiting && (blocked == nil || time.Since(*blocked) > hungryAfter)
}

// pack returns the message to send in the place of m, which is mostly m itself.
func (r *relief) pack(m Message) Message {
	if len(m.Body) < worthPacking || !r.wanted.Load() || !r.isHungry() || !r.packing.TryLock() {
		return m
	}
	defer r.packing.Unlock()
	if r.encoder == nil {
		// Only a wrong option is an error.
		r.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(maxBody),
			zstd.WithEncoderCRC(false))
	}
	if body := r.encoder.EncodeAll(m.Body, nil); len(body) < len(m.Body) {
		m.Kind, m.Body = m.Kind|packed, body
	}
	return m
}

// unpacker undoes pack. A message's body is valid until the next.
type unpacker struct {
	decoder *zstd.Decoder
	body    []byte
}

func (u *unpacker) unpack(m Message) (_ Message, err error) {
	if m.Kind&packed == 0 {
		return m, nil
	}
	if u.decoder == nil {
		// Only a wrong option is an error.
		u.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBody))
	}
	u.body, err = u.decoder.DecodeAll(m.Body, u.body[:0])
	return Message{Kind: m.Kind &^ packed, Number: m.Number, Body: u.body}, err
}
