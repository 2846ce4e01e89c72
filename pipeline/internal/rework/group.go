package rework

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/internal/toolcall"
	"hubsync/pipeline/internal/phase"
)

// Groups of records that have neither a type nor an extension to go by.
const (
	NoExtension = "no-extension"
	NoFile      = "no-file"
)

// Typed reports whether a record's type says more than that a file was edited again.
func Typed(c records.Correction) bool {
	return !slices.Contains([]records.CorrectionType{"", "unknown", "null", records.Untyped, records.ReEdit}, c.Type)
}

// Group returns a record's type or, where that says nothing, its file's extension with the dot.
func Group(c records.Correction) string {
	if Typed(c) {
		return string(c.Type)
	}
	extension := cmp.Or(c.Extension, path.Ext(c.File))
	switch extension = strings.ToLower(strings.TrimPrefix(extension, ".")); {
	case extension != "" && extension != "none":
		return "." + extension
	case c.File != "":
		return NoExtension
	}
	return NoFile
}

// File returns the file that a record is about.
func File(c records.Correction) string { return c.File }

// Class returns the ErrorClass of a record.
func Class(c records.Correction) string { return ErrorClass(c.ErrorClass) }

// ErrorClass returns an error in the hooks' vocabulary, or "" where that would say nothing.
// Other tools record a class of their own, which is kept, or the error's text, which may be private.
func ErrorClass(recorded string) string {
	if recorded == "" {
		return ""
	}
	const longestClass = 24
	word := strings.ReplaceAll(strings.ToLower(recorded), "_", "-")
	if len(word) > longestClass || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") != "" {
		word = ""
	}
	if word == "" || word != recorded {
		if class := toolcall.ErrorClass(recorded); class != toolcall.OtherError {
			return class
		}
	}
	if word == toolcall.OtherError {
		return ""
	}
	return word
}

// Violation returns the architectural fault that a record's error or type names, or "".
func Violation(c records.Correction) string {
	named := []string{Class(c)}
	if Typed(c) {
		named = append(named, toolcall.ErrorClass(strings.NewReplacer("-", " ", "_", " ").Replace(string(c.Type))))
	}
	if i := slices.IndexFunc(named, toolcall.IsArchitectural); i >= 0 {
		return named[i]
	}
	return ""
}

// Tally is the records that share a key.
type Tally struct {
	Key     string
	Records []records.Correction
}

func (t Tally) String() string { return fmt.Sprintf("%s (%d)", t.Key, len(t.Records)) }

// By groups records by a key, the largest group first. Records whose key is "" are left out.
func By(all []records.Correction, key func(records.Correction) string) []Tally {
	groups := map[string][]records.Correction{}
	for _, c := range all {
		if k := key(c); k != "" {
			groups[k] = append(groups[k], c)
		}
	}
	var tallies []Tally
	for _, k := range slices.Sorted(maps.Keys(groups)) {
		tallies = append(tallies, Tally{k, groups[k]})
	}
	slices.SortStableFunc(tallies, func(a, b Tally) int { return len(b.Records) - len(a.Records) })
	return tallies
}

// Top describes the first n tallies.
func Top(tallies []Tally, n int) []string {
	var top []string
	for _, tally := range tallies[:min(n, len(tallies))] {
		top = append(top, tally.String())
	}
	return top
}

// PerWeek counts the records of each of the last n weeks, oldest first.
func PerWeek(in *phase.Input, all []records.Correction, n int) []int {
	counts := make([]int, n)
	for week := range n {
		counts[n-1-week] = len(In(all, in.Week(week)))
	}
	return counts
}

// Example cites one record. It never quotes the file's content.
func Example(c records.Correction) phase.Evidence {
	example := fmt.Sprintf("%s %s %s", c.Time.UTC().Format("2006-01-02 15:04"), cmp.Or(c.Tool, "edit"), c.File)
	switch {
	case c.ErrorClass != "":
		example += ": " + c.ErrorClass
	case c.GapSeconds > 0:
		example += fmt.Sprintf(", %d s after the edit before", c.GapSeconds)
	}
	return phase.Evidence{Position: c.Source, Text: text.Line(example)}
}

// Examples cites the last three records, newest first.
func Examples(all []records.Correction) []phase.Evidence {
	var examples []phase.Evidence
	for _, c := range slices.Backward(all[max(0, len(all)-3):]) {
		examples = append(examples, Example(c))
	}
	return examples
}
