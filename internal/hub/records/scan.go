package records

import (
	"bytes"
	"fmt"

	"hubsync/internal/base/text"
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

// Scan calls visit with each JSON object in a JSONL file of any encoding, and returns the damaged lines.
func Scan(file string, raw []byte, visit func(at Position, record []byte)) []Damage {
	var damage []Damage
	for piece := range text.SplitJSONL(text.Clean(raw)) {
		at := Position{File: file, Line: piece.Line}
		for _, record := range piece.Records {
			visit(at, record)
			at.Line += bytes.Count(record, []byte("\n"))
		}
		switch {
		case !piece.Damaged:
		case text.IsConflictMarker(piece.Raw):
			damage = append(damage, Damage{at, "git conflict marker"})
		case bytes.IndexByte(piece.Raw, 0) >= 0:
			damage = append(damage, Damage{at, text.Readable(piece.Raw).Error()})
		default:
			damage = append(damage, Damage{at, "not a JSON object"})
		}
	}
	return damage
}
