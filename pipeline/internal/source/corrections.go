package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/bounded"
	"hubsync/internal/cores"
	"hubsync/internal/hub"
	"hubsync/internal/project"
	"hubsync/internal/records"
	"hubsync/internal/skim"
	"hubsync/internal/stored"
)

// UnknownGap is the gap of a correction that gives none.
const UnknownGap = -1

// Corrections is what corrections/*.jsonl holds.
type Corrections struct {
	Source                      // of the tracked files
	All    []records.Correction // oldest first, none later than the clock
	Damage []records.Damage
}

// LoadCorrections reads the tracked files, and those of machines that keep theirs among their raw sessions.
func LoadCorrections(ctx context.Context, options Options) (*Corrections, error) {
	entries, err := fs.ReadDir(options.Tree, hub.CorrectionsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() || !strings.EqualFold(path.Ext(entry.Name()), ".jsonl")
	})
	files, err := cores.Map(ctx, entries, func(entry fs.DirEntry) Corrections {
		return readCorrections(options.Tree, hub.CorrectionsDir+"/"+entry.Name())
	})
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
	found.All = slices.DeleteFunc(inOrder(files, options.Now), func(c records.Correction) bool {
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
func inOrder(files []Corrections, now time.Time) []records.Correction {
	// Records are large, so pointers to them are sorted.
	var all []*records.Correction
	seen := map[string]bool{}
	for _, file := range files {
		for i := range file.All {
			// A stash or an old commit can bring a record back; one with an id is known again.
			if record := &file.All[i]; !record.Time.After(now) && !seen[record.ID] {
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

func readCorrections(tree fs.FS, name string) Corrections {
	const limit = 64 << 20
	raw, err := bounded.ReadFile(tree, name, limit)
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

// scriptedCorrection is a correction with the liberties that people's capture scripts take.
type scriptedCorrection struct {
	records.Correction
	Stamp    records.Time `json:"ts"`
	Gap      number       `json:"correction_gap_seconds"`
	Position number       `json:"chain_position"`
	Format   number       `json:"v"`
	Error    string       `json:"error"`
	Preview  string       `json:"error_preview"`
	Message  string       `json:"error_message"`
}

// number may be in quotes, or have a fraction.
type number int

func (n *number) UnmarshalJSON(raw []byte) error {
	if value := gjson.ParseBytes(raw); value.Type != gjson.Null {
		*n = number(value.Int())
	}
	return nil
}

func decodeCorrection(line []byte, day time.Time) (records.Correction, error) {
	read := scriptedCorrection{Gap: UnknownGap}
	err := json.Unmarshal(withoutBulk(line), &read)
	c := read.Correction
	if err := stored.CheckVersion("the record", int(read.Format), records.Version); err != nil {
		return c, err
	}
	// A field of the wrong type is left empty, and costs only itself.
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return c, err
	}
	c.Time.Time = cmp.Or(c.Time.Time, read.Stamp.Time, day)
	if c.Time.IsZero() {
		return c, errors.New("neither the record nor the file's name has a date")
	}
	c.GapSeconds, c.ChainPosition = int(read.Gap), int(read.Position)
	c.Type = records.CorrectionType(strings.ToLower(strings.TrimSpace(string(c.Type))))
	c.ErrorClass = cmp.Or(c.ErrorClass, read.Error, read.Preview, read.Message)
	c.Project = cmp.Or(c.Project, project.HubName)
	return c, nil
}

// withoutBulk drops a record's lists and previews of edits. They are most of its bytes, no rule reads them, and
// encoding/json would take longer over them than the rest of a run does.
func withoutBulk(record []byte) []byte {
	kept := append(make([]byte, 0, 256), '{')
	cursor := skim.Over(record)
	for key := range cursor.Members() {
		if value := cursor.Raw(); len(value) > 0 && value[0] != '[' && value[0] != '{' {
			kept = append(kept, `"`+string(key)+`":`...)
			kept = append(append(kept, value...), ',')
		}
	}
	return append(bytes.TrimSuffix(kept, []byte(",")), '}')
}
