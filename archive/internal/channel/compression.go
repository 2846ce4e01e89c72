package channel

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zstd"
)

// Compression is how hard a sender works to save bytes.
type Compression uint32

// A link starts with None. Any other number means Light: a peer that asks for 2 cannot undo packed messages.
const (
	None   Compression = 0 // for a link that is faster than any compressor
	Light  Compression = 1 // about four times as fast as Strong
	Strong Compression = 3 // a third fewer bytes than Light, on transcripts
)

const (
	lightWindow = 1 << 20
	// Sessions read the same files again and again, so it pays to look far back. Each end holds this much.
	strongWindow = 32 << 20
)

// compressor writes a stream whose compression can change between messages.
type compressor struct {
	raw     *bufio.Writer
	encoder *zstd.Encoder // nil for None
}

func (c *compressor) write(parts ...[]byte) error {
	var out io.Writer = c.raw
	if c.encoder != nil {
		out = c.encoder
	}
	for _, part := range parts {
		if _, err := out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (c *compressor) flush() error {
	if c.encoder != nil {
		if err := c.encoder.Flush(); err != nil {
			return err
		}
	}
	return c.raw.Flush()
}

// change leaves the current zstd frame unfinished, at the end of a block. The reader stops at the same place.
func (c *compressor) change(to Compression) (err error) {
	if err := c.flush(); err != nil {
		return err
	}
	c.encoder = nil
	level, window := zstd.SpeedFastest, lightWindow
	switch to {
	case None:
		return nil
	case Strong:
		level, window = zstd.SpeedBetterCompression, strongWindow
	}
	// SSH checks the bytes already.
	c.encoder, err = zstd.NewWriter(c.raw, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(2), zstd.WithEncoderCRC(false))
	return err
}

// expand returns a reader of what follows in raw. With a concurrency of one, zstd reads no block before it is needed.
func expand(raw *bufio.Reader, c Compression) (io.Reader, error) {
	if c == None {
		return raw, nil
	}
	return zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(strongWindow))
}
