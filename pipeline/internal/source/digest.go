package source

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"hubsync/internal/records"
)

const (
	// maxListedDamage bounds the damaged lines of one file that are named. All are counted.
	maxListedDamage = 100
	// sealBytes is how much is compared at each end of a file's old part, to tell growth from replacement.
	sealBytes = 4 << 10
)

// digest is all that is kept of one trace or transcript.
type digest struct {
	size, modTime int64
	seal          uint64
	resumable     bool // what is appended can be read without what came before
	lines         int

	records, damaged int
	damage           []records.Damage // without the file's name
	newest           int64            // the time of the last event

	streams   []*stream
	forgotten bool // the streams were dropped, because they lie beyond the horizon
}

func (d *digest) noteDamage(line int, cause string) {
	if d.damaged++; len(d.damage) < maxListedDamage {
		d.damage = append(d.damage, records.Damage{Position: records.Position{Line: line}, Cause: cause})
	}
}

// digester reads raw files one after another. There is one for each core.
type digester struct {
	buffer *bufio.Reader
	long   *longLines
	tags   keywords
}

// digest reads a file, or only its new part if earlier still describes the rest.
// With an error it returns what came before the error.
func (g *digester) digest(ctx context.Context, f rawFile, earlier *digest) (d *digest, read int64, err error) {
	d = &digest{}
	file, err := os.Open(f.path)
	if err != nil {
		return d, 0, err
	}
	defer file.Close()
	if earlier != nil && earlier.resumable && !earlier.forgotten && earlier.size < f.size &&
		earlier.seal == sealOf(file, earlier.size) {
		d = earlier
	}
	// Stopping at the size that was listed keeps the digest true of a file that is still growing.
	read = f.size - d.size
	in, plain, err := decoded(io.NewSectionReader(file, d.size, read), d.size == 0)
	if err != nil {
		return d, 0, err
	}
	if g.buffer == nil {
		g.buffer = bufio.NewReaderSize(nil, bufferBytes)
	}
	g.buffer.Reset(in)
	rows := newRowReader(f, d, g.tags)
	lines := &lineReader{in: g.buffer, long: g.long, record: rows.record, damaged: d.noteDamage, line: d.lines}
	cleanEnd, err := lines.read(ctx)
	d.resumable = plain && cleanEnd && len(rows.waiting) == 0
	if d.resumable {
		d.seal = sealOf(file, f.size)
	}
	rows.close(true)
	d.size, d.modTime, d.lines = f.size, f.modTime, lines.line
	for _, s := range d.streams {
		s.packed = slices.Clone(s.packed) // without the room that append left
	}
	return d, read, err
}

func sealOf(file io.ReaderAt, size int64) uint64 {
	n := min(size, sealBytes)
	ends := make([]byte, 2*n)
	_, headErr := file.ReadAt(ends[:n], 0)
	_, tailErr := file.ReadAt(ends[n:], size-n)
	if errors.Join(headErr, tailErr) != nil {
		return 0
	}
	return uint64(checksum(ends)) + 1
}

// forget returns the digest without its events, which is all that the cache keeps of an old file.
func (d *digest) forget() *digest {
	counts := *d
	counts.streams, counts.forgotten = nil, d.forgotten || len(d.streams) > 0
	return &counts
}
