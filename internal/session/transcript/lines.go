package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"hubsync/internal/hub/records"
)

const (
	maxLineBytes = 64 << 20
	bufferBytes  = 256 << 10 // small enough to stay in the processor's cache
	// maxIrregularBytes bounds a record that is spread over several lines.
	maxIrregularBytes = 1 << 20
)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferBytes) }}

// Records visits the JSON objects after the cursor, and moves it. visit reports whether data was
// one whole object; if not, the line is searched for objects and what is left of it is damage.
func (f File) Records(ctx context.Context, c *Cursor, visit func(at Position, data []byte) bool) error {
	in, err := f.open(c.Offset)
	if err != nil {
		return err
	}
	defer in.Close()
	resumable, err := readLines(ctx, in, c, visit)
	c.Seal = 0
	if in.plain && resumable {
		c.Seal = sealOf(in.file, c.Offset)
	}
	return err
}

// lineReader hands each line to visit, and those that are not simply one record to records.Scan.
type lineReader struct {
	cursor *Cursor
	visit  func(Position, []byte) bool

	irregular      []byte
	irregularStart Position
}

// readLines reports whether it ended, or was stopped, in such a way that what follows can be read by itself.
func readLines(ctx context.Context, in io.Reader, c *Cursor, visit func(Position, []byte) bool) (bool, error) {
	buffer := buffers.Get().(*bufio.Reader)
	defer buffers.Put(buffer)
	buffer.Reset(in)
	c.forgetTornLine()
	r := lineReader{cursor: c, visit: visit}
	var long []byte
	for {
		line, err := buffer.ReadSlice('\n')
		size := len(line)
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) {
				line, err = buffer.ReadSlice('\n')
				if size += len(line); size <= maxLineBytes {
					long = append(long, line...)
				}
			}
			line = long
		}
		r.take(line, size)
		if err == nil {
			c.Lines++
			err = ctx.Err()
		}
		if err != nil {
			resumable := len(r.irregular) == 0 && size <= maxLineBytes
			r.scanIrregular()
			if errors.Is(err, io.EOF) {
				return resumable, nil
			}
			return resumable && errors.Is(err, ctx.Err()), err
		}
	}
}

func (r *lineReader) take(line []byte, size int) {
	c := r.cursor
	at := Position{Line: c.Lines + 1, Offset: c.Offset, Length: int64(size)}
	c.Offset += at.Length
	// Nothing inside a pretty-printed record starts a line with a brace.
	opens := size > 0 && line[0] == '{'
	if opens || len(r.irregular)+size > maxIrregularBytes {
		r.scanIrregular()
	}
	switch {
	case size > maxLineBytes:
		c.Damaging(at.Line, fmt.Sprintf("skipped: the line is longer than the limit of %d MB", maxLineBytes>>20))
	case hasTooManyValues(line):
		c.Damaging(at.Line, "skipped: the line has more than the limit of a million values")
	case opens && r.record(at, line):
	case opens && line[size-1] != '\n' && isTorn(line):
		// The agent may be writing this line, so the next read starts with it.
		c.Offset, c.Torn = at.Offset, true
		c.Damaging(at.Line, "not a JSON object")
	case len(r.irregular) > 0:
		r.irregular = append(r.irregular, line...)
	case len(bytes.TrimSpace(line)) > 0:
		r.irregular, r.irregularStart = append(r.irregular, line...), at
	}
}

// isTorn reports whether a line holds no whole record.
func isTorn(line []byte) bool {
	torn := true
	records.Scan("", line, func(records.Position, []byte) { torn = false })
	return torn
}

func (r *lineReader) record(at Position, data []byte) bool {
	damaged := r.cursor.Damaged
	whole := r.visit(at, data)
	if whole && r.cursor.Damaged == damaged {
		r.cursor.Records++
	}
	return whole
}

// scanIrregular gives each record that it finds the offset and length of all the lines.
func (r *lineReader) scanIrregular() {
	if len(r.irregular) == 0 {
		return
	}
	first := r.irregularStart
	damage := records.Scan("", r.irregular, func(at records.Position, record []byte) {
		r.record(Position{Line: first.Line + at.Line - 1, Offset: first.Offset, Length: int64(len(r.irregular))}, record)
	})
	for _, d := range damage {
		r.cursor.Damaging(first.Line+d.Line-1, d.Cause)
	}
	r.irregular = r.irregular[:0]
}
