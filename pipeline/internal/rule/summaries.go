package rule

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// Summary is one of the dated JSON files that a hub's own scripts write. Each covers a rolling window, so they
// overlap and must never be added up.
type Summary struct {
	gjson.Result
	Path string
	Time time.Time // zero if neither the file nor its name has a date
}

// In reports whether the summary is of a window. One without a date is taken to be.
func (s Summary) In(window Window) bool { return s.Time.IsZero() || window.Holds(s.Time) }

// Summaries returns the summaries in a folder up to the clock, newest first and the
// undated last. It counts the source and reports the files that it cannot read.
func Summaries(in *Input, dir string) []Summary {
	var found []Summary
	in.ReadFolder(in.Files, dir, ".json", func(name string, raw []byte, count *Source) error {
		summary, err := readSummary(name, raw)
		if err != nil {
			return err
		}
		count.Add(summary.Time, in.Now)
		if !summary.Time.After(in.Now) {
			found = append(found, summary)
		}
		return nil
	})
	// Names end in the time of day, which settles a tie between dates.
	slices.SortFunc(found,
		func(a, b Summary) int { return cmp.Or(b.Time.Compare(a.Time), strings.Compare(b.Path, a.Path)) })
	return found
}

func readSummary(name string, raw []byte) (Summary, error) {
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
