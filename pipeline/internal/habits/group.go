package habits

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
	"hubsync/internal/session/toolcall"
	"hubsync/pipeline/internal/rule"
)

// isTyped reports whether a record's type says more than that a file was edited again.
func isTyped(c *records.Correction) bool {
	return !slices.Contains([]records.CorrectionType{"", "unknown", "null", records.Untyped, records.ReEdit}, c.Type)
}

// Group returns a record's type or, where that says nothing, its file's extension with the dot.
func Group(c *records.Correction) string {
	if isTyped(c) {
		return string(c.Type)
	}
	extension := cmp.Or(c.Extension, path.Ext(c.File))
	extension = strings.ToLower(strings.TrimPrefix(extension, "."))
	switch {
	case extension != "" && extension != "none":
		return "." + extension
	case c.File != "":
		return "no-extension"
	}
	return "no-file"
}

func fileOf(c *records.Correction) string { return c.File }

// Class returns the ErrorClass of a record.
func Class(c *records.Correction) string { return ErrorClass(c.ErrorClass) }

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

// violation returns the architectural fault that a record's error or type names, or "".
func violation(c *records.Correction) string {
	named := []string{Class(c)}
	if isTyped(c) {
		named = append(named, toolcall.ErrorClass(strings.NewReplacer("-", " ", "_", " ").Replace(string(c.Type))))
	}
	if i := slices.IndexFunc(named, toolcall.IsArchitectural); i >= 0 {
		return named[i]
	}
	return ""
}

// cluster is the records that share a key.
type cluster struct {
	key     string
	records []*records.Correction
}

// clusterBy groups records by a key, the largest group first. Records whose key is "" are left out.
func clusterBy(all []*records.Correction, key func(*records.Correction) string) (clusters []cluster) {
	for k, group := range rule.InOrder(pie.GroupBy(all, key)) {
		if k != "" {
			clusters = append(clusters, cluster{k, group})
		}
	}
	slices.SortStableFunc(clusters, func(a, b cluster) int { return len(b.records) - len(a.records) })
	return clusters
}

// commonest lists the n keys that most records have, with their counts.
func commonest(n int, all []*records.Correction, key func(*records.Correction) string) []string {
	describe := func(c cluster) string { return fmt.Sprintf("%s (%d)", c.key, len(c.records)) }
	return pie.Map(pie.Top(clusterBy(all, key), n), describe)
}

// PerWeek counts the records of each of the last n weeks, oldest first.
func PerWeek(in *rule.Input, all []*records.Correction, n int) []int {
	counts := make([]int, n)
	for week := range n {
		counts[n-1-week] = len(CorrectionsIn(all, in.Week(week)))
	}
	return counts
}

// example cites one record. It never quotes the file's content.
func example(c *records.Correction) rule.Evidence {
	example := fmt.Sprintf("%s %s %s", c.Time.UTC().Format("2006-01-02 15:04"), cmp.Or(c.Tool, "edit"), c.File)
	switch {
	case c.ErrorClass != "":
		example += ": " + c.ErrorClass
	case c.GapSeconds > 0:
		example += fmt.Sprintf(", %d s after the edit before", c.GapSeconds)
	}
	return rule.Evidence{Position: c.Source, Text: text.Line(example)}
}

// examples cites the last three records, newest first.
func examples(all []*records.Correction) []rule.Evidence {
	facts := pie.Map(all[max(0, len(all)-rule.MaxEvidence):], example)
	slices.Reverse(facts)
	return facts
}

// Sighting returns a correction as something to count by session. Old records name no session, so each of their
// days counts as one.
func Sighting(c *records.Correction) rule.Sighting {
	session := cmp.Or(c.SessionID, c.Time.UTC().Format(time.DateOnly))
	return rule.Sighting{Session: session, Time: c.Time.Time, Times: 1, Evidence: rule.Evidence{Position: c.Source}}
}
