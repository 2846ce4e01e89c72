// Package notes reads the dated files that other programs leave in the state folder.
package notes

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// File is a file as clean text, with the date in its name if it has one.
type File struct {
	Name    string
	Date    time.Time
	Content []byte
}

// Dated yields the files in a folder that have an extension and are not empty, and reports those it cannot read.
func Dated(in *phase.Input, view fs.FS, folder, extension string) iter.Seq[File] {
	return func(yield func(File) bool) {
		entries, err := fs.ReadDir(view, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			in.Damaged(records.Damage{Position: records.Position{File: folder}, Cause: err.Error()})
		}
		for _, entry := range entries {
			if entry.IsDir() || !strings.EqualFold(path.Ext(entry.Name()), extension) {
				continue
			}
			file := File{Name: folder + "/" + entry.Name()}
			file.Date, _ = records.DateInName(file.Name)
			raw, err := fs.ReadFile(view, file.Name)
			if err != nil {
				in.Damaged(records.Damage{Position: records.Position{File: file.Name}, Cause: err.Error()})
			}
			if file.Content = bytes.TrimSpace(text.Clean(raw)); len(file.Content) > 0 && !yield(file) {
				return
			}
		}
	}
}

// Insight is one file of cc-insights/.
type Insight struct {
	Name      string
	Date      time.Time
	Notes     int            // about Claude Code's releases
	ToolUsage map[string]int // calls by tool; most files have none
}

// Insights returns the files up to the clock, oldest first.
func Insights(in *phase.Input) (all []Insight, source phase.Source) {
	for file := range Dated(in, in.Files, hub.InsightsDir, ".json") {
		source.Files++
		document := gjson.ParseBytes(file.Content)
		if !document.IsObject() || !gjson.ValidBytes(file.Content) {
			source.Damaged++
			in.Damaged(records.Damage{Position: records.Position{File: file.Name}, Cause: "not a JSON object"})
			continue
		}
		source.Records++
		if insight := parseInsight(file, document); !insight.Date.After(in.Now) {
			all = append(all, insight)
		}
	}
	slices.SortStableFunc(all, func(a, b Insight) int { return a.Date.Compare(b.Date) })
	if len(all) > 0 {
		source.Newest = all[len(all)-1].Date
	}
	return all, source
}

func parseInsight(file File, document gjson.Result) Insight {
	insight := Insight{Name: file.Name, Date: file.Date, ToolUsage: map[string]int{}}
	if date, err := records.ParseTime(document.Get("extraction_date").String()); err == nil {
		insight.Date = date
	}
	for _, notes := range document.Get("insights").Map() {
		insight.Notes += len(notes.Array())
	}
	for tool, calls := range document.Get("tool_usage").Map() {
		if calls.Type == gjson.Number {
			insight.ToolUsage[tool] = int(calls.Int())
		}
	}
	return insight
}
