package phase

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/source"
)

// Summary is one of the dated JSON files that a hub's own scripts write. Each covers a rolling window, so they
// overlap and must never be added up.
type Summary struct {
	gjson.Result
	Path string
	Time time.Time // zero if neither the file nor its name has a date
}

// In reports whether the summary is of a window. One without a date gets the benefit of the doubt.
func (s Summary) In(window Window) bool { return s.Time.IsZero() || window.Holds(s.Time) }

// Summaries returns the summaries in a folder up to the clock, newest first and the
// undated last. It counts the source and reports the files that it cannot read.
func Summaries(in *Input, dir string) []Summary {
	names, err := source.List(in.Files, dir, ".json")
	if err != nil {
		in.Unreadable(dir, err)
	}
	var found []Summary
	count := Source{Files: len(names)}
	for _, name := range names {
		summary, err := readSummary(in.Files, name)
		if err != nil {
			count.Damaged++
			in.Unreadable(name, err)
			continue
		}
		count.Records++
		if !summary.Time.After(in.Now) {
			found = append(found, summary)
		}
	}
	// Names end in the time of day, which settles a tie between dates.
	slices.SortFunc(found,
		func(a, b Summary) int { return cmp.Or(b.Time.Compare(a.Time), strings.Compare(b.Path, a.Path)) })
	if len(found) > 0 {
		count.Newest = found[0].Time
	}
	if count.Files > 0 {
		in.Count(path.Base(dir), count)
	}
	return found
}

func readSummary(files fs.FS, name string) (Summary, error) {
	raw, err := ReadFile(files, name)
	if err != nil {
		return Summary{}, err
	}
	object, err := ParseSummary(raw)
	if err != nil {
		return Summary{}, err
	}
	for _, key := range []string{"analysis_date", "extraction_date", "timestamp"} {
		if date, err := records.ParseTime(object.Get(key).String()); err == nil {
			return Summary{object, name, date}, nil
		}
	}
	date, _ := records.DateInName(name)
	return Summary{object, name, date}, nil
}

// ParseSummary reads a JSON object in any encoding. It forgives the stray commas that
// a shell loop leaves in an array, and takes an empty file as an empty object.
func ParseSummary(raw []byte) (gjson.Result, error) {
	content := bytes.TrimSpace(text.Clean(raw))
	if len(content) == 0 {
		content = []byte("{}")
	}
	if !gjson.ValidBytes(content) {
		content = dropStrayCommas(content)
	}
	return ParseObject(content)
}

// ParseObject parses a JSON object, or says why content is none.
func ParseObject(content []byte) (gjson.Result, error) {
	if gjson.ValidBytes(content) {
		if object := gjson.ParseBytes(content); object.IsObject() {
			return object, nil
		}
		return gjson.Result{}, errors.New("not a JSON object")
	}
	if text.HasConflict(content) {
		return gjson.Result{}, ErrConflict
	}
	return gjson.Result{}, errors.New("not valid JSON")
}

// dropStrayCommas keeps only the commas that stand between two values.
func dropStrayCommas(content []byte) []byte {
	var (
		kept                    = make([]byte, 0, len(content))
		inString, escaped, owed bool
		last                    byte // outside strings, and not space or a comma
	)
	for _, c := range content {
		switch {
		case inString:
			inString = escaped || c != '"'
			escaped = !escaped && c == '\\'
		case c == ',':
			owed = last != '[' && last != '{'
			continue
		case c > ' ':
			if owed && c != ']' && c != '}' {
				kept = append(kept, ',')
			}
			inString, owed, last = c == '"', false, c
		}
		kept = append(kept, c)
	}
	return kept
}
