package merge

import (
	"bytes"
	"encoding/json"
	"iter"
	"path"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/workqueue"
)

// Format is how a file is cut into records.
type Format int

// The formats.
const (
	None    Format = iota // not a file of records
	Lines                 // JSONL
	Entries               // candidates
)

// FormatOf tells the format from a slash-separated path.
func FormatOf(name string) Format {
	switch extension := strings.ToLower(path.Ext(name)); {
	case extension == ".jsonl":
		return Lines
	case extension == ".md" && path.Base(path.Dir(name)) == "candidates":
		return Entries
	}
	return None
}

type role int8

const (
	record role = iota
	frame       // a title, heading or other text around entries
	marker      // what git writes around a conflict: it can be removed, but is never added
	stamp       // the "Last run" line, which is a value rather than something to count
)

// unit is one piece of a file. Writing out all units restores the file, less its final blank lines.
type unit struct {
	identity
	lead string // the blank lines above
	raw  []byte // as it was written, without its newline
}

func (u unit) appendTo(file []byte) []byte {
	return append(append(append(file, u.lead...), u.raw...), '\n')
}

// identity is what makes two units the same.
type identity struct {
	text string // without line ends, marks or padding
	role role
	// secret means that what came before shows all of the text to be one.
	secret bool
}

// split cuts content into units. They point into it, since a file may hold a million.
func (f Format) split(content []byte) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		var lead strings.Builder
		var key redact.KeyTracker
		blocks := splitEntries
		if f == Lines {
			blocks = splitLines
		}
		for u := range blocks(content) {
			if strings.TrimSpace(u.text) == "" {
				lead.Write(u.raw)
				lead.WriteByte('\n')
				continue
			}
			if u.text[0] != '{' && text.IsConflictMarker([]byte(u.text)) {
				u.role = marker
			}
			u.secret = u.role != marker && key.IsBody(u.text)
			u.lead = lead.String()
			lead.Reset()
			if !yield(u) {
				return
			}
		}
	}
}

func splitLines(content []byte) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		for piece := range text.SplitJSONL(content) {
			written := [][]byte{bytes.TrimSuffix(piece.Raw, []byte("\n"))}
			// Appending to a file that lacks its final newline joins two records.
			if len(piece.Records) > 1 && !piece.Damaged {
				written = piece.Records
			}
			for _, raw := range written {
				if !yield(unit{identity: identity{role: record, text: asOneLine(raw)}, raw: raw}) {
					return
				}
			}
		}
	}
}

// asOneLine joins the lines of a spread record, which then cannot fall apart.
func asOneLine(raw []byte) string {
	// Nothing writes to a file's content once it is read, so the text need not be a copy.
	line := bare(unsafe.String(unsafe.SliceData(raw), len(raw)))
	if !strings.Contains(line, "\n") {
		return line
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(line)) != nil {
		return strings.NewReplacer("\r", "", "\n", "").Replace(line)
	}
	return compact.String()
}

func splitEntries(content []byte) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		stamped := false
		for _, block := range workqueue.SplitCandidates(content) {
			id := identity{role: frame, text: bare(strings.ReplaceAll(block.Text, "\r\n", "\n"))}
			if block.Entry {
				id.role = record
			} else if !stamped && strings.HasPrefix(block.Text, "*Last run:") {
				id.role, stamped = stamp, true
			}
			if !yield(unit{identity: id, raw: []byte(block.Text)}) {
				return
			}
		}
	}
}

// bare drops what editors, crashes and other systems add to a line. NULs come
// from a crash, or from PowerShell appending UTF-16, where they would hide secrets.
func bare(line string) string {
	line = strings.TrimRight(strings.ReplaceAll(line, "\x00", ""), "\r")
	return strings.TrimPrefix(strings.TrimPrefix(line, "\ufeff"), "\xff\xfe")
}

// cutUnfinished splits off what a writer may still be in the middle of.
func (f Format) cutUnfinished(content []byte) (finished, unfinished []byte) {
	end := bytes.LastIndexByte(content, '\n') + 1
	if f == Lines {
		end = text.FinishedJSONL(content)
	}
	if rest := bare(string(content[end:])); strings.TrimSpace(rest) == "" || gjson.Valid(rest) {
		end = len(content)
	}
	return content[:end], content[end:]
}

// sharedStart returns how many bytes of whole records a and b begin with, so
// that comparing a file with its longer self costs only the new lines.
func (f Format) sharedStart(a, b []byte) int {
	if f != Lines {
		return 0
	}
	const stride = 4096
	shared, limit := 0, min(len(a), len(b))
	for shared+stride <= limit && bytes.Equal(a[shared:shared+stride], b[shared:shared+stride]) {
		shared += stride
	}
	return text.LastJSONLBoundary(a[:shared])
}
