package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"hubsync/internal/records"
)

const (
	maxLineBytes = 64 << 20
	bufferBytes  = 256 << 10 // small enough to stay in the processor's cache
	// maxOddBytes bounds the lines set aside for records.Scan, which bounds a pretty-printed record.
	maxOddBytes = 1 << 20
)

// longLines is the one buffer for lines that outgrow a reader's own, so that
// memory does not multiply with the number of cores.
type longLines struct {
	sync.Mutex
	buffer []byte
}

// lineReader streams a JSONL file of any size with the tolerance of records.Scan,
// to which it hands every line that is not simply one record.
type lineReader struct {
	in   *bufio.Reader
	long *longLines
	// record reports whether data was one whole JSON object; if not, it must have no effect.
	record  func(line int, data []byte) bool
	damaged func(line int, cause string)

	line     int
	odd      []byte
	oddStart int
}

// read goes on to the end of the input. It reports whether that fell between
// two records, so that what is appended later can be read by itself.
func (r *lineReader) read(ctx context.Context) (cleanEnd bool, err error) {
	cleanEnd = true
	for err == nil {
		var line []byte
		switch line, err = r.in.ReadSlice('\n'); {
		case errors.Is(err, bufio.ErrBufferFull):
			err = r.readLong(line)
			cleanEnd = err == nil
		case len(line) > 0:
			r.take(line)
			cleanEnd = err == nil
		}
		if err == nil && r.line%1024 == 0 {
			err = ctx.Err()
		}
	}
	cleanEnd = cleanEnd && len(r.odd) == 0
	r.scanOdd()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cleanEnd, err
}

func (r *lineReader) readLong(part []byte) error {
	r.long.Lock()
	defer r.long.Unlock()
	line, size, err := r.long.buffer[:0], 0, bufio.ErrBufferFull
	for {
		if size += len(part); size <= maxLineBytes {
			if size > cap(line) {
				// Large steps leave little garbage, and pages that are never written cost nothing.
				line = append(make([]byte, 0, min(max(4*cap(line), 2<<20), maxLineBytes)), line...)
				r.long.buffer = line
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
		return err
	}
	r.scanOdd()
	r.line++
	r.damaged(r.line, fmt.Sprintf("skipped: the line is longer than the limit of %d MB", maxLineBytes>>20))
	return err
}

func (r *lineReader) take(line []byte) {
	r.line++
	// Nothing inside a pretty-printed record starts a line with a brace.
	opens := line[0] == '{'
	if opens || len(r.odd)+len(line) > maxOddBytes {
		r.scanOdd()
	}
	switch {
	case opens && r.record(r.line, line):
	case len(line) > maxOddBytes:
		r.scan(r.line, line)
	case len(r.odd) > 0:
		r.odd = append(r.odd, line...)
	case len(bytes.TrimSpace(line)) > 0:
		r.odd, r.oddStart = append(r.odd, line...), r.line
	}
}

func (r *lineReader) scanOdd() {
	if len(r.odd) > 0 {
		r.scan(r.oddStart, r.odd)
		r.odd = r.odd[:0]
	}
}

func (r *lineReader) scan(first int, lines []byte) {
	damage := records.Scan("", lines, func(at records.Position, record []byte) { r.record(first+at.Line-1, record) })
	for _, d := range damage {
		r.damaged(first+d.Line-1, d.Cause)
	}
}
