package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"weak"

	"hubsync/internal/records"
)

const (
	maxLineBytes = 64 << 20
	bufferBytes  = 256 << 10 // small enough to stay in the processor's cache
	// maxOddBytes bounds the lines set aside for records.Scan, which bounds a pretty-printed record.
	maxOddBytes = 1 << 20
)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferBytes) }}

// longLines is the one buffer for lines that outgrow a reader's own, so that memory
// does not multiply with the number of cores. The collector frees it between uses.
var longLines struct {
	sync.Mutex
	buffer weak.Pointer[[]byte]
}

// Records visits the JSON objects after the cursor, and moves it. visit reports whether data was
// one whole object; if not, the line is searched for objects and what is left of it is damage.
// visit must not read another file, since all readers take turns with one buffer for long lines.
func (f File) Records(ctx context.Context, c *Cursor, visit func(at Position, data []byte) bool) error {
	in, err := f.open(c.Offset)
	if err != nil {
		return err
	}
	defer in.Close()
	buffer := buffers.Get().(*bufio.Reader)
	defer buffers.Put(buffer)
	buffer.Reset(in)
	lines := lineReader{in: buffer, cursor: c, visit: visit}
	cleanEnd, err := lines.read(ctx)
	c.Seal = 0
	if in.plain && cleanEnd {
		c.Seal = sealOf(in.file, c.Offset)
	}
	return err
}

// lineReader streams a JSONL file of any size with the tolerance of records.Scan,
// to which it hands every line that is not simply one record.
type lineReader struct {
	in     *bufio.Reader
	cursor *Cursor
	visit  func(Position, []byte) bool

	odd      []byte
	oddStart Position
	// torn means that the last line is neither ended nor a record, so the rest of it may yet come.
	torn bool
}

// read goes on to the end of the input. It reports whether that fell between
// two records, so that what is appended later can be read by itself.
func (r *lineReader) read(ctx context.Context) (cleanEnd bool, err error) {
	for err == nil {
		var line []byte
		line, err = r.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			err = r.readLong(line)
		} else if len(line) > 0 {
			r.take(line)
		}
		if err == nil {
			r.cursor.Lines++
			err = ctx.Err()
		}
	}
	cleanEnd = errors.Is(err, io.EOF) && len(r.odd) == 0 && !r.torn
	r.scanOdd()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cleanEnd, err
}

func (r *lineReader) readLong(part []byte) error {
	longLines.Lock()
	defer longLines.Unlock()
	buffer := longLines.buffer.Value()
	if buffer == nil {
		buffer = new([]byte)
		longLines.buffer = weak.Make(buffer)
	}
	line, size, err := (*buffer)[:0], 0, bufio.ErrBufferFull
	for {
		size += len(part)
		if size <= maxLineBytes {
			if size > cap(line) {
				// Large steps leave little garbage, and pages that are never written cost nothing.
				line = append(make([]byte, 0, min(max(4*cap(line), 2<<20), maxLineBytes)), line...)
			}
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		part, err = r.in.ReadSlice('\n')
	}
	if size <= maxLineBytes {
		r.take(line)
	} else {
		r.scanOdd()
		r.cursor.Offset += int64(size)
		r.cursor.Damaging(r.cursor.Lines+1,
			fmt.Sprintf("skipped: the line is longer than the limit of %d MB", maxLineBytes>>20))
		r.torn = err != nil
	}
	*buffer = line
	return err
}

func (r *lineReader) take(line []byte) {
	at := Position{Line: r.cursor.Lines + 1, Offset: r.cursor.Offset, Length: int64(len(line))}
	r.cursor.Offset += at.Length
	// Nothing inside a pretty-printed record starts a line with a brace.
	opens := line[0] == '{'
	if opens || len(r.odd)+len(line) > maxOddBytes {
		r.scanOdd()
	}
	switch {
	case opens && r.record(at, line):
	case len(line) > maxOddBytes:
		r.scan(at, line)
		r.torn = line[len(line)-1] != '\n'
	case len(r.odd) > 0:
		r.odd = append(r.odd, line...)
	case len(bytes.TrimSpace(line)) > 0:
		r.odd, r.oddStart = append(r.odd, line...), at
	}
}

func (r *lineReader) record(at Position, data []byte) bool {
	damaged := r.cursor.Damaged
	whole := r.visit(at, data)
	if whole && r.cursor.Damaged == damaged {
		r.cursor.Records++
	}
	return whole
}

func (r *lineReader) scanOdd() {
	if len(r.odd) > 0 {
		r.scan(r.oddStart, r.odd)
		r.odd = r.odd[:0]
	}
}

// scan gives each record that it finds the offset and length of all the lines.
func (r *lineReader) scan(first Position, lines []byte) {
	damage := records.Scan("", lines, func(at records.Position, record []byte) {
		r.record(Position{Line: first.Line + at.Line - 1, Offset: first.Offset, Length: int64(len(lines))}, record)
	})
	for _, d := range damage {
		r.cursor.Damaging(first.Line+d.Line-1, d.Cause)
	}
}
