package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"hubsync/internal/bounded"
	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/project"
	"hubsync/internal/records"
	"hubsync/internal/skim"
)

// UnknownGap is the gap of a correction that gives none.
const UnknownGap = -1

// Corrections is what corrections/*.jsonl holds.
type Corrections struct {
	Source                       // of the tracked files
	All    []*records.Correction // oldest first, none later than the clock
	Damage []records.Damage
}

// LoadCorrections reads the tracked files, and those of machines that keep theirs among their raw sessions.
func LoadCorrections(ctx context.Context, options Options) (*Corrections, error) {
	names, err := List(options.Tree, hub.CorrectionsDir, ".jsonl")
	if err != nil {
		return nil, err
	}
	files, err := cores.Map(ctx, names, func(name string) Corrections { return readCorrections(options.Tree, name) })
	if err != nil {
		return nil, err
	}
	found := &Corrections{Source: Source{Files: len(files)}}
	for _, file := range files {
		found.Records += len(file.All)
		found.Damaged += len(file.Damage)
	}
	found.Damage, err = Unshared(ctx, options.Hub, hub.CorrectionsDir, func(name, _ string, content []byte) {
		files = append(files, parseCorrections(name, content))
	})
	for _, file := range files {
		found.Damage = append(found.Damage, file.Damage...)
	}
	found.All = slices.DeleteFunc(inOrder(files, options.Now), func(c *records.Correction) bool {
		// A project that has left the config is private again.
		_, listed := options.Hub.Config.Projects[c.Project]
		return !listed && c.Project != project.HubName
	})
	if n := len(found.All); n > 0 {
		found.Newest = found.All[n-1].Time.Time
	}
	relativise(found.All, options)
	return found, err
}

// inOrder returns the records up to now, oldest first.
func inOrder(files []Corrections, now time.Time) []*records.Correction {
	var all []*records.Correction
	seen := map[string]bool{}
	for _, file := range files {
		for _, record := range file.All {
			// A stash or an old commit can bring a record back; one with an id is known again.
			if !record.Time.After(now) && !seen[record.ID] {
				seen[record.ID] = record.ID != ""
				all = append(all, record)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *records.Correction) int { return a.Time.Compare(b.Time.Time) })
	return all
}

func readCorrections(tree fs.FS, name string) Corrections {
	raw, err := bounded.ReadFile(tree, name, maxRecordsBytes)
	if err != nil {
		return Corrections{Damage: []records.Damage{{Position: records.Position{File: name}, Cause: err.Error()}}}
	}
	return parseCorrections(name, raw)
}

func parseCorrections(name string, raw []byte) (file Corrections) {
	day, _ := records.DateInName(name)
	torn := records.Scan(name, raw, func(at records.Position, line []byte) {
		record, err := decodeCorrection(line, day)
		if err != nil {
			file.Damage = append(file.Damage, records.Damage{Position: at, Cause: err.Error()})
			return
		}
		record.Source = at
		file.All = append(file.All, record)
	})
	file.Damage = append(file.Damage, torn...)
	return file
}

// scripted is a correction with the liberties that people's capture scripts take.
type scripted struct {
	records.Correction
	stamp                   records.Time
	fault, preview, message string
}

// take reads one field, by hand because encoding/json is much slower.
// A value of the wrong type is left out, and a number may be in quotes or have a fraction.
// Lists and previews of edits are most of a record's bytes, and no rule reads them.
func (s *scripted) take(key string, value skim.Value) error {
	var text *string
	var number *int
	switch key {
	case "timestamp":
		return s.Time.UnmarshalJSON(value)
	case "ts":
		return s.stamp.UnmarshalJSON(value)
	case "correction_gap_seconds":
		number = &s.GapSeconds
	case "chain_position":
		number = &s.ChainPosition
	case "v":
		number = &s.Version
	default:
		text = s.textField(key)
	}
	if text != nil {
		*text = value.Text()
	}
	if number != nil && string(value) != "null" {
		*number = int(value.Int())
	}
	return nil
}

func (s *scripted) textField(key string) *string {
	switch key {
	case "id":
		return &s.ID
	case "file":
		return &s.File
	case "file_extension":
		return &s.Extension
	case "tool":
		return &s.Tool
	case "type":
		return (*string)(&s.Type)
	case "session_id":
		return &s.SessionID
	case "machine":
		return &s.Machine
	case "project":
		return &s.Project
	case "wrk":
		return &s.WRK
	case "error_class":
		return &s.ErrorClass
	case "error":
		return &s.fault
	case "error_preview":
		return &s.preview
	case "error_message":
		return &s.message
	}
	return nil
}

func decodeCorrection(line []byte, day time.Time) (*records.Correction, error) {
	read := scripted{Correction: records.Correction{GapSeconds: UnknownGap}}
	var unread error
	cursor := skim.Over(line)
	for key := range cursor.Members() {
		unread = cmp.Or(unread, read.take(strings.ToLower(string(key)), cursor.Raw()))
	}
	c := new(read.Correction)
	err := cmp.Or(checkVersion(c.Version), unread)
	if err != nil {
		return c, err
	}
	c.Time.Time = cmp.Or(c.Time.Time, read.stamp.Time, day)
	if c.Time.IsZero() {
		return c, errors.New("neither the record nor the file's name has a date")
	}
	c.Type = records.CorrectionType(strings.ToLower(strings.TrimSpace(string(c.Type))))
	c.ErrorClass = cmp.Or(c.ErrorClass, read.fault, read.preview, read.message)
	c.Project = cmp.Or(c.Project, project.HubName)
	return c, nil
}
