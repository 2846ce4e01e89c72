package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/tidwall/gjson"
)

// This file says what a record is in a file of JSON lines, for everything that merges, redacts or reads one.
//
// Beside one object on each line, it accepts blank lines, several records on a line and one record spread over many.
// A damaged line costs only itself.

// maxSpreadBytes bounds the search for the end of a record that is spread over lines.
const maxSpreadBytes = 1 << 20

// JSONLPiece is a line, or all the lines of a spread record. Joined in order, a file's pieces are the file again.
type JSONLPiece struct {
	Line    int      // the first, counted from 1
	Raw     []byte   // with its final newline, if it has one
	Records [][]byte // the JSON objects in it; the slice is reused for the next piece
	Damaged bool     // it holds something else too
}

// SplitJSONL cuts decoded text into pieces.
func SplitJSONL(content []byte) iter.Seq[JSONLPiece] {
	return func(yield func(JSONLPiece) bool) {
		s := splitter{rest: content}
		for line := 1; len(s.rest) > 0; {
			piece := s.next()
			piece.Line = line
			if !yield(piece) {
				return
			}
			line += bytes.Count(piece.Raw, []byte("\n"))
			s.rest = s.rest[len(piece.Raw):]
		}
	}
}

type splitter struct {
	rest    []byte
	records [][]byte
	// wasted counts the bytes read by searches that found no record, less a share of the lines passed since.
	wasted int
}

// maxWasted keeps a file of nothing but unfinished records from being searched once for each of its lines.
const maxWasted = 16 * maxSpreadBytes

func (s *splitter) next() JSONLPiece {
	piece := JSONLPiece{Raw: s.rest[:lineEnd(s.rest, 0)], Records: s.records[:0]}
	s.wasted = max(0, s.wasted-4*len(piece.Raw))
	switch line := trim(piece.Raw); {
	case len(line) == 0:
	case line[0] == '{' && gjson.ValidBytes(line):
		piece.Records = append(piece.Records, line)
	default:
		s.takeApart(&piece)
	}
	s.records = piece.Records
	return piece
}

// takeApart reads the records that start on the piece's line, and extends the piece to where the last one ends.
func (s *splitter) takeApart(piece *JSONLPiece) {
	for at := 0; ; {
		at = len(piece.Raw) - len(bytes.TrimLeft(piece.Raw[at:], padding))
		if at == len(piece.Raw) {
			return
		}
		limit := len(piece.Raw)
		if s.wasted < maxWasted {
			limit = max(limit, min(len(s.rest), at+maxSpreadBytes))
		}
		length, searched, err := leadingObject(s.rest[at:limit])
		if err != nil {
			s.wasted += searched
			piece.Damaged = true
			return
		}
		piece.Records = append(piece.Records, s.rest[at:at+length])
		at += length
		if at > len(piece.Raw) {
			piece.Raw = s.rest[:lineEnd(s.rest, at)]
		}
		if at < len(piece.Raw) && piece.Raw[at] == ',' {
			at++
		}
	}
}

// padding includes what a crash leaves, NULs, and what joining files with cat does, byte order marks.
const padding = " \t\r\n\x00\ufeff"

func trim(line []byte) []byte {
	if len(line) > 1 && line[0] == '{' && bytes.HasSuffix(line, []byte("}\n")) {
		return line[:len(line)-1]
	}
	return bytes.Trim(line, padding)
}

func lineEnd(content []byte, from int) int {
	if newline := bytes.IndexByte(content[from:], '\n'); newline >= 0 {
		return from + newline + 1
	}
	return len(content)
}

var errNoObject = errors.New("not a JSON object")

// leadingObject measures the object that data starts with, and how far it had to read.
func leadingObject(data []byte) (length, searched int, err error) {
	if len(data) == 0 || data[0] != '{' {
		return 0, 0, errNoObject
	}
	reader := bytes.NewReader(data)
	decoder := json.NewDecoder(reader)
	err = decoder.Decode(&struct{}{})
	if err != nil {
		// The decoder reads ahead, which a plainly torn line must not be charged for.
		return 0, max(0, len(data)-reader.Len()-bytes.MinRead), err
	}
	return int(decoder.InputOffset()), 0, nil
}

// LastJSONLBoundary returns the start of the last line that surely begins a record,
// or 0. What lies before it splits the same way whatever follows.
func LastJSONLBoundary(content []byte) int {
	for end := len(content); ; {
		end = bytes.LastIndex(content[:end], []byte("\n{"))
		if end < 0 {
			return 0
		}
		// Only these can come before an object that is part of another.
		before := bytes.TrimRight(content[:end], padding)
		if len(before) == 0 || !bytes.ContainsAny(before[len(before)-1:], "[,:") {
			return end + 1
		}
	}
}

// FinishedJSONL returns how much of a file is whole. A writer may still be in the middle of the rest.
func FinishedJSONL(content []byte) int {
	end := LastJSONLBoundary(content)
	for piece := range SplitJSONL(content[end:]) {
		if piece.Damaged && (!bytes.HasSuffix(piece.Raw, []byte("\n")) || isBeingSpread(piece, content[end:])) {
			break
		}
		end += len(piece.Raw)
	}
	return end
}

// isBeingSpread tells the first lines of a pretty-printed record from a line that a crash tore.
func isBeingSpread(first JSONLPiece, rest []byte) bool {
	line := trim(first.Raw)
	if len(rest) > maxSpreadBytes || !bytes.ContainsAny(line[len(line)-1:], "{[,") {
		return false
	}
	// A whole record on the next line is another writer's, which must not be kept waiting.
	if after := rest[len(first.Raw):]; bytes.HasPrefix(after, []byte("{")) && gjson.ValidBytes(after) {
		return false
	}
	_, _, err := leadingObject(bytes.TrimLeft(rest, padding))
	return errors.Is(err, io.ErrUnexpectedEOF)
}
