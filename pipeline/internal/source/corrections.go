package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/elliotchance/pie/v2"
	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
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
	files, err := readRecords(ctx, options, hub.CorrectionsDir, parseCorrections)
	if err != nil {
		return nil, err
	}
	found := &Corrections{Source: Source{Files: len(files)}}
	for _, file := range files {
		found.Records += len(file.All)
		found.Damaged += len(file.Damage)
	}
	found.Damage, err = Unshared(ctx, options.Hub, hub.CorrectionsDir, func(name, _ string, content []byte) {
		files = append(files, parseCorrections(name, content, nil))
	})
	for _, file := range files {
		found.Damage = append(found.Damage, file.Damage...)
	}
	gate := project.NewGate(options.Hub.Env, options.Hub)
	found.All = pie.Filter(inOrder(files, options.Now), func(c *records.Correction) bool {
		// The session may have been forgotten since, or its project may have left the config.
		session := project.Session{ID: c.SessionID, Machine: c.Machine, Recorded: c.Project, Started: c.Time.Time}
		return gate.Allows(session, project.ToGit)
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

func parseCorrections(name string, raw []byte, readErr error) (file Corrections) {
	if readErr != nil {
		file.Damage = append(file.Damage, records.Damage{Position: records.Position{File: name}, Cause: readErr.Error()})
	}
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

// decodeCorrection accepts what people's capture scripts write: keys in any case, other names for the time and the
// error, and numbers in quotes or with a fraction. It leaves out the previews of edits, which no rule reads.
func decodeCorrection(line []byte, day time.Time) (*records.Correction, error) {
	fields := map[string]gjson.Result{}
	for key, value := range gjson.ParseBytes(line).ForEach {
		fields[strings.ToLower(key.Str)] = value
	}
	text := func(key string) string { return strings.Clone(fields[key].Str) }
	c := &records.Correction{
		Version: int(fields["v"].Int()), ID: text("id"), SessionID: text("session_id"), Machine: text("machine"),
		Project: cmp.Or(text("project"), project.HubName), WRK: text("wrk"),
		File: text("file"), Extension: text("file_extension"), Tool: text("tool"),
		Type:       records.CorrectionType(strings.ToLower(strings.TrimSpace(text("type")))),
		ErrorClass: cmp.Or(text("error_class"), text("error"), text("error_preview"), text("error_message")),
		GapSeconds: UnknownGap, ChainPosition: int(fields["chain_position"].Int()),
	}
	if err := checkVersion(c.Version); err != nil {
		return nil, err
	}
	if gap := fields["correction_gap_seconds"]; gap.Type != gjson.Null {
		c.GapSeconds = int(gap.Int())
	}
	for _, key := range []string{"timestamp", "ts"} {
		if stamp, found := fields[key]; found && c.Time.IsZero() {
			if err := c.Time.UnmarshalJSON([]byte(stamp.Raw)); err != nil {
				return nil, err
			}
		}
	}
	if c.Time.Time = cmp.Or(c.Time.Time, day); c.Time.IsZero() {
		return nil, errors.New("neither the record nor the file's name has a date")
	}
	return c, nil
}
