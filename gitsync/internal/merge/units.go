package merge

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/candidates"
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

type role int

const (
	record role = iota
	frame       // a title, heading or other text around entries
	marker      // what git writes around a conflict: it can be removed, but is never added
	stamp       // the "Last run" line, which is a value rather than something to count
)

// unit is one piece of a file. Joining lead and raw of all units restores the file, less its final blank lines.
type unit struct {
	identity
	lead string // the blank lines above
	raw  string // as it was written, with a newline
}

// identity is what makes two units the same.
type identity struct {
	role role
	text string // without line ends, marks or padding
	// secret means that what came before shows all of the text to be one.
	secret bool
}

func (f Format) split(content []byte) []unit {
	var units []unit
	var lead strings.Builder
	var key keyTracker
	add := func(r role, raw, text string) {
		if strings.TrimSpace(text) == "" {
			lead.WriteString(raw + "\n")
			return
		}
		if markerOf([]byte(text)) != 0 {
			r = marker
		}
		units = append(units, unit{identity{r, text, r != marker && key.isBody(text)}, lead.String(), raw + "\n"})
		lead.Reset()
	}
	if f == Lines {
		splitLines(content, add)
	} else {
		splitEntries(content, add)
	}
	return units
}

func splitLines(content []byte, add func(r role, raw, text string)) {
	for len(content) > 0 {
		raw, rest, _ := bytes.Cut(content, []byte("\n"))
		text := bare(string(raw))
		if text == "{" {
			if compact, end := spreadRecord(content); end > 0 {
				raw, rest, text = bytes.TrimSuffix(content[:end], []byte("\n")), content[end:], compact
			}
		}
		if joined := joinedRecords(text); joined != nil {
			for _, one := range joined {
				add(record, one, one)
			}
		} else {
			add(record, string(raw), text)
		}
		content = rest
	}
}

// joinedRecords takes apart the line that appending makes of a last record without a newline, or returns nil.
func joinedRecords(line string) (joined []string) {
	if !strings.Contains(line, "}{") || gjson.Valid(line) {
		return nil
	}
	for decoder := json.NewDecoder(strings.NewReader(line)); decoder.InputOffset() < int64(len(line)); {
		var value json.RawMessage
		if decoder.Decode(&value) != nil || value[0] != '{' {
			return nil
		}
		joined = append(joined, string(value))
	}
	return joined
}

func splitEntries(content []byte, add func(r role, raw, text string)) {
	stamped := false
	for _, block := range candidates.Split(content) {
		r := frame
		if block.Entry {
			r = record
		} else if !stamped && strings.HasPrefix(block.Text, "*Last run:") {
			r, stamped = stamp, true
		}
		add(r, block.Text, bare(strings.ReplaceAll(block.Text, "\r\n", "\n")))
	}
}

// bare drops what editors, crashes and other systems add to a line. NULs come
// from a crash, or from PowerShell appending UTF-16, where they would hide secrets.
func bare(line string) string {
	line = strings.TrimRight(strings.ReplaceAll(line, "\x00", ""), "\r")
	return strings.TrimPrefix(strings.TrimPrefix(line, "\ufeff"), "\xff\xfe")
}

const maxSpreadBytes = 1 << 20

// spreadRecord returns the pretty-printed record that starts content as one
// line, and where its last line ends. Merged line by line, it would fall apart.
func spreadRecord(content []byte) (compact string, end int) {
	var value json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(content[:min(len(content), maxSpreadBytes)]))
	if decoder.Decode(&value) != nil {
		return "", 0
	}
	trailing, rest, _ := bytes.Cut(content[decoder.InputOffset():], []byte("\n"))
	var line bytes.Buffer
	if len(bytes.TrimSpace(trailing)) > 0 || json.Compact(&line, value) != nil {
		return "", 0
	}
	return line.String(), len(content) - len(rest)
}

// cutUnfinished splits off what a writer may still be in the middle of.
func (f Format) cutUnfinished(content []byte) (finished, unfinished []byte) {
	end := bytes.LastIndexByte(content, '\n') + 1
	if last := bare(string(content[end:])); strings.TrimSpace(last) == "" || gjson.Valid(last) ||
		joinedRecords(last) != nil {
		end = len(content)
	}
	if start := lastRecordStart(content); f == Lines && bytes.HasPrefix(content[start:], []byte("{\n")) {
		switch err := json.NewDecoder(bytes.NewReader(content[start:])).Decode(new(json.RawMessage)); {
		case errors.Is(err, io.ErrUnexpectedEOF):
			end = start
		case gjson.ValidBytes(content[start:]):
			end = len(content)
		}
	}
	return content[:end], content[end:]
}

func lastRecordStart(content []byte) int { return bytes.LastIndex(content, []byte("\n{")) + 1 }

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
	return lastRecordStart(a[:shared])
}
