package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const (
	nameLayout = "2006-01-02-1504"
	pastDays   = 90
)

// FreePath names a report after the clock, with a suffix if any view of the hub has that name.
func FreePath(now time.Time, views ...fs.FS) string {
	stem := hub.ReportsDir + "/" + now.Format(nameLayout)
	for n, name := 2, stem+".md"; ; n++ {
		if !slices.ContainsFunc(views, func(view fs.FS) bool { return exists(view, name) || exists(view, twinOf(name)) }) {
			return name
		}
		name = fmt.Sprintf("%s-%d.md", stem, n)
	}
}

func exists(view fs.FS, name string) bool {
	_, err := fs.Stat(view, name)
	return err == nil
}

func twinOf(markdown string) string { return strings.TrimSuffix(markdown, ".md") + ".json" }

// Files returns the JSON form and the Markdown form.
func (r *Report) Files() (files []state.Change, err error) {
	err = rule.Contain(func() error {
		var twin bytes.Buffer
		encoder := json.NewEncoder(&twin)
		// It is not indented, which would make every night's commit half as large again.
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(r); err != nil {
			return err
		}
		files = []state.Change{{Path: twinOf(r.Path), Content: twin.Bytes()}, {Path: r.Path, Content: []byte(r.Markdown())}}
		return nil
	})
	return files, err
}

// entry is a report's file, by what its name says.
type entry struct {
	path   string
	minute time.Time // in the primary's zone, read as UTC
	suffix int
}

// list returns the reports with an extension, newest first.
func list(files fs.FS, extension string) ([]entry, error) {
	names, err := source.List(files, hub.ReportsDir, extension)
	if err != nil {
		return nil, err
	}
	var all []entry
	for _, name := range names {
		stem, ok := strings.CutSuffix(path.Base(name), extension)
		minute, err := time.Parse(nameLayout, stem[:min(len(stem), len(nameLayout))])
		if ok && err == nil {
			suffix, _ := strconv.Atoi(strings.TrimPrefix(stem[len(nameLayout):], "-"))
			all = append(all, entry{name, minute, suffix})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Or(b.minute.Compare(a.minute), b.suffix-a.suffix) })
	return all, nil
}

func read(tree fs.FS, name string) (*Report, error) {
	raw, err := rule.ReadFile(tree, name)
	if err != nil {
		return nil, err
	}
	var r Report
	err = json.Unmarshal(text.Clean(raw), &r)
	if err := files.CheckVersion("the report", r.Version, version); err != nil {
		return nil, err
	}
	switch {
	case err != nil:
		return nil, hint.With(err, "restore the file from git, or delete it")
	case r.Version == 0:
		return nil, hint.With(errors.New("not a report of hubsync"), "move the file out of that folder")
	}
	r.Path = strings.TrimSuffix(name, ".json") + ".md"
	r.Finish(func(s string) string { return s })
	return &r, nil
}

// LoadPast reads the reports of the last 90 days. The journal is told of those it passes over.
func LoadPast(ctx context.Context, in *rule.Input) error {
	window := in.Days(pastDays)
	reports, _ := list(in.Files, ".md") // A folder that cannot be listed fails below.
	for _, report := range reports {
		// A name is within a day of the time inside, whatever the zone.
		if report.minute.After(in.Now.Add(rule.Day)) {
			in.Warn(hint.Notice{
				Message: report.path + " is dated in the future, and was set aside",
				Next:    "correct the clock of the machine that wrote it, and delete the report and its twin",
			})
		}
	}
	twins, err := list(in.Files, ".json")
	for _, twin := range twins {
		if twin.minute.Before(window.Start.Add(-rule.Day)) || ctx.Err() != nil {
			break
		}
		if r, err := read(in.Files, twin.path); err != nil {
			in.Unreadable(twin.path, err)
		} else if window.Holds(r.Time) {
			in.Reports = append(in.Reports,
				rule.Past{Path: r.Path, Time: r.Time, Phases: r.Phases, Machine: r.Machine, Sources: r.Sources})
		}
	}
	slices.SortStableFunc(in.Reports, func(a, b rule.Past) int { return b.Time.Compare(a.Time) })
	return err
}

// Latest returns the newest report that has a JSON form, or nil.
func Latest(files fs.FS) (*Report, error) {
	twins, err := list(files, ".json")
	if len(twins) == 0 {
		return nil, err
	}
	r, err := read(files, twins[0].path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", twins[0].path, err)
	}
	return r, nil
}

// LatestText returns the newest Markdown report, or "".
func LatestText(files fs.FS) (name, markdown string, err error) {
	reports, err := list(files, ".md")
	if len(reports) == 0 {
		return "", "", err
	}
	raw, err := rule.ReadFile(files, reports[0].path)
	return reports[0].path, string(text.Clean(raw)), err
}
