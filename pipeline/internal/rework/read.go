package rework

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/records"
	"hubsync/internal/skim"
	"hubsync/pipeline/internal/phase"
	"hubsync/pipeline/internal/source"
)

type file struct {
	records []records.Correction
	damage  []records.Damage
}

// Load fills in.Corrections, and counts the source.
func Load(ctx context.Context, in *phase.Input) error {
	names, err := phase.List(in.Files, hub.CorrectionsDir, ".jsonl")
	if err != nil {
		return err
	}
	files, err := cores.Map(ctx, names, func(name string) file { return readFile(in.Files, name) })
	if err != nil {
		return err
	}
	private, err := unshared(ctx, in)
	if err != nil {
		return err
	}

	source := phase.Source{Files: len(files)}
	for _, file := range files {
		source.Records += len(file.records)
		source.Damaged += len(file.damage)
		in.Damaged(file.damage...)
	}
	in.Corrections = inOrder(append(files, private...), in.Now)
	if n := len(in.Corrections); n > 0 {
		source.Newest = in.Corrections[n-1].Time.Time
	}
	relativise(in)
	in.Count(path.Base(hub.CorrectionsDir), source)
	return nil
}

// unshared reads the corrections of machines that do not contribute them, from their raw sessions.
func unshared(ctx context.Context, in *phase.Input) ([]file, error) {
	var files []file
	damage, err := source.Unshared(ctx, in.Hub, hub.CorrectionsDir, func(name, _ string, content []byte) {
		parsed := parse(name, content)
		in.Damaged(parsed.damage...)
		files = append(files, parsed)
	})
	in.Damaged(damage...)
	return files, err
}

// inOrder returns the records up to now, oldest first.
func inOrder(files []file, now time.Time) []records.Correction {
	var all []*records.Correction
	seen := map[string]bool{}
	for _, file := range files {
		for i := range file.records {
			// A stash or an old commit can bring a record back; one with an id is known again.
			if record := &file.records[i]; !record.Time.After(now) && !seen[record.ID] {
				seen[record.ID] = record.ID != ""
				all = append(all, record)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *records.Correction) int { return a.Time.Compare(b.Time.Time) })
	sorted := make([]records.Correction, len(all))
	for i, record := range all {
		sorted[i] = *record
	}
	return sorted
}

func readFile(files fs.FS, name string) file {
	raw, err := phase.ReadBounded(files, name)
	if err != nil {
		return file{damage: []records.Damage{{Position: records.Position{File: name}, Cause: err.Error()}}}
	}
	return parse(name, raw)
}

func parse(name string, raw []byte) file {
	parsed := file{records: make([]records.Correction, 0, min(bytes.Count(raw, []byte("\n")), len(raw)/100))}
	day, named := records.DateInName(name)
	torn := records.Scan(name, raw, func(at records.Position, line []byte) {
		record, err := decode(line)
		if err == nil && record.Time.IsZero() {
			record.Time.Time = day
			if !named {
				err = errors.New("neither the record nor the file's name has a date")
			}
		}
		if err != nil {
			parsed.damage = append(parsed.damage, records.Damage{Position: at, Cause: err.Error()})
			return
		}
		record.Source = at
		parsed.records = append(parsed.records, record)
	})
	parsed.damage = append(parsed.damage, torn...)
	return parsed
}

// decode takes numbers in quotes too. It leaves out chain_files and the
// previews, which are most of a record and which no rule reads.
func decode(line []byte) (c records.Correction, err error) {
	c.GapSeconds = unknownGap
	cursor := skim.Over(line)
	for key := range cursor.Members() {
		value := cursor.Raw()
		if err != nil || string(value) == "null" {
			continue
		}
		word := func() string {
			if value.Bare() == nil {
				return string(value)
			}
			return value.Text()
		}
		number := func() int { return int(gjson.ParseBytes(value).Int()) }
		switch string(key) {
		case "timestamp", "ts":
			if spelling := word(); spelling != "" {
				c.Time.Time, err = records.ParseTime(spelling)
			}
		case "file":
			c.File = word()
		case "tool":
			c.Tool = word()
		case "correction_gap_seconds":
			c.GapSeconds = number()
		case "type":
			c.Type = records.CorrectionType(strings.ToLower(strings.TrimSpace(word())))
		case "file_extension":
			c.Extension = word()
		case "chain_position":
			c.ChainPosition = number()
		case "v":
			c.Version = number()
		case "id":
			c.ID = word()
		case "session_id":
			c.SessionID = word()
		case "machine":
			c.Machine = word()
		case "wrk":
			c.WRK = word()
		case "error_class":
			c.ErrorClass = word()
		case "error", "error_preview", "error_message":
			c.ErrorClass = cmp.Or(c.ErrorClass, word())
		}
	}
	return c, err
}
