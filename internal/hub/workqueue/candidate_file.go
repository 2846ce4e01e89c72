package workqueue

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// maxEntryBytes is far above any real entry. A longer one stays in its file.
const maxEntryBytes = 16 << 10

// CandidateFile is a candidates file, taken apart.
type CandidateFile struct {
	Type    CandidateType
	Entries []Candidate
	// Other is the text that is neither an entry nor the template, to be kept when the file is reset.
	Other  []CandidateBlock
	Damage []records.Damage
}

// ReadCandidates takes a type's file apart.
func ReadCandidates(t CandidateType, raw []byte) CandidateFile {
	file := CandidateFile{Type: t}
	content := text.Clean(raw)
	if err := text.Readable(content); err != nil {
		file.Damage = []records.Damage{{Position: records.Position{File: t.Path()}, Cause: err.Error()}}
		file.Other = []CandidateBlock{{Line: 1, Text: string(content)}}
		return file
	}
	var quote quoting
	for _, block := range SplitCandidates(bytes.ReplaceAll(content, []byte("\u00a0"), []byte(" "))) {
		at := records.Position{File: t.Path(), Line: block.Line}
		switch {
		case text.IsConflictMarker([]byte(block.Text)) && (block.Text != "=======" || len(file.Damage) > 0):
			file.Damage = append(file.Damage, records.Damage{Position: at, Cause: "git conflict marker"})
		case quote.covers(block.Text):
			file.Other = append(file.Other, block)
		case isTemplate(block.Text):
			// A blank line belongs to the text that it follows.
			if strings.TrimSpace(block.Text) == "" && file.endsWithTextAt(block.Line) {
				file.Other = append(file.Other, CandidateBlock{Line: block.Line})
			}
		default:
			if entry, understood := parse(t, block); understood {
				file.Entries = append(file.Entries, entry)
			} else {
				file.Other = append(file.Other, block)
			}
		}
	}
	return file
}

// endsWithTextAt reports whether the last block of Other is not blank, and ends just before a line.
func (f CandidateFile) endsWithTextAt(line int) bool {
	if len(f.Other) == 0 {
		return false
	}
	last := f.Other[len(f.Other)-1]
	return last.Text != "" && last.Line+strings.Count(last.Text, "\n")+1 == line
}

// Reset returns the file without its entries: the template, and then the other text.
func (f CandidateFile) Reset(lastRun time.Time) []byte {
	reset := []byte(f.Type.template(lastRun))
	if len(f.Other) > 0 {
		reset = append(reset, '\n')
	}
	for _, block := range f.Other {
		reset = append(append(reset, block.Text...), '\n')
	}
	return reset
}

// quoting follows code fences and comments, whose bullets are examples rather than entries.
type quoting struct{ closer string }

func (q *quoting) covers(block string) bool {
	trimmed := strings.TrimSpace(block)
	switch {
	case q.closer != "":
		if strings.Contains(block, q.closer) {
			q.closer = ""
		}
	case strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1:
		q.closer = "```"
	case strings.HasPrefix(trimmed, "<!--") && !strings.Contains(trimmed, "-->"):
		q.closer = "-->"
	default:
		return false
	}
	return true
}

// IsPlaceholder reports whether a name or description is empty, or only stands where one should be.
func IsPlaceholder(value string) bool {
	value = strings.ToLower(strings.Trim(value, " .…_*?-—()[]\"'"))
	if strings.HasPrefix(value, "<") && strings.Index(value, ">") == len(value)-1 {
		return true
	}
	return slices.Contains([]string{
		"", "null", "nil", "none", "undefined", "unknown", "n/a", "na", "tbd", "tbc", "todo", "xxx", "placeholder",
		"description", "no description", "description here", "candidate description", "none yet", "no candidates",
	}, value)
}

// AppendCandidates adds entries to a type's file, in place of earlier counts over a window
// for the same names. Everything else stays as it is.
func AppendCandidates(t CandidateType, raw []byte, entries []Candidate, now time.Time) []byte {
	replaced := map[string]bool{}
	for _, entry := range entries {
		replaced[entry.Name] = true
	}
	decoded, style := text.Decode(raw)
	var kept strings.Builder
	skipped := false
	for _, block := range SplitCandidates(decoded) {
		old, understood := parse(t, block)
		isOutdated := understood && isHeading(block.Text) && (old.Days > 0 || old.Rule != "") && replaced[old.Name]
		// The blank lines after such an entry go with it.
		skipped = isOutdated || skipped && block.Text == ""
		if !skipped {
			kept.WriteString(block.Text + "\n")
		}
	}
	parts := []string{strings.TrimRight(kept.String(), "\n") + "\n"}
	if parts[0] == "\n" {
		parts[0] = t.template(now)
	}
	for _, entry := range entries {
		parts = append(parts, entry.String())
	}
	return style.Encode([]byte(strings.Join(parts, "\n")))
}
