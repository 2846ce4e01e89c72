package records

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"hubsync/internal/text"
)

// Position is a line in a file of the hub.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Damage is input that could not be read, and why.
type Damage struct {
	Position
	Cause string `json:"cause"`
}

func (d Damage) String() string { return d.Position.String() + ": " + d.Cause }

// maxSpreadBytes bounds the search for the end of a pretty-printed record.
const maxSpreadBytes = 1 << 20

// Scan calls visit with each JSON object in a JSONL file, and returns the lines
// that hold none. It accepts any encoding and line end, blank lines, several
// records on a line and one spread over many. A damaged line costs only itself.
func Scan(file string, raw []byte, visit func(at Position, record []byte)) []Damage {
	var damage []Damage
	rest := text.Clean(raw)
	for at := (Position{File: file, Line: 1}); len(rest) > 0; at.Line++ {
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		// Joining files with cat leaves byte order marks inside, and a crash leaves NULs.
		line = bytes.TrimPrefix(bytes.Trim(line, " \t\r\x00"), []byte("\ufeff"))
		switch {
		case len(line) == 0:
		case line[0] == '{' && gjson.ValidBytes(line):
			visit(at, line)
		case text.IsConflictMarker(line):
			damage = append(damage, Damage{at, "git conflict marker"})
		default:
			if record, end := spreadRecord(line, rest); record != nil {
				visit(at, record)
				at.Line += bytes.Count(rest[:end], []byte("\n")) - 1
				after = rest[end:]
			} else if !joinedRecords(line, func(record []byte) { visit(at, record) }) {
				damage = append(damage, Damage{at, "not a JSON object"})
			}
		}
		rest = after
	}
	return damage
}

// spreadRecord returns the pretty-printed record that starts on line, and where it ends in rest.
func spreadRecord(line, rest []byte) (record []byte, end int) {
	// Pretty-printers break only here. A line torn elsewhere must not swallow the records after it.
	if line[0] != '{' || !bytes.ContainsAny(line[len(line)-1:], "{[,") {
		return nil, 0
	}
	record, end = leadingObject(rest[:min(len(rest), maxSpreadBytes)])
	if !bytes.Contains(record, []byte("\n")) {
		return nil, 0
	}
	return record, end
}

// joinedRecords visits the records that lead a line, and reports whether they were all of it.
func joinedRecords(line []byte, visit func([]byte)) bool {
	for len(line) > 0 {
		record, end := leadingObject(line)
		if record == nil {
			return false
		}
		visit(record)
		line = bytes.TrimLeft(line[end:], " \t\r,")
	}
	return true
}

func leadingObject(data []byte) (record []byte, end int) {
	var value json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.Decode(&value) != nil || value[0] != '{' {
		return nil, 0
	}
	return value, int(decoder.InputOffset())
}
