package records

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// Fractions of a second are accepted after the seconds of any layout.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-1-2", "20060102", "20060102T150405Z0700",
	"2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05Z0700", "2006-1-2 15:04:05Z07",
	"2006-1-2 15:04:05 Z07:00", "2006-1-2 15:04:05 Z0700", "2006-1-2 15:04:05 UTC",
	"2006-1-2 15:04:05", "2006-1-2 15:04", "2006/1/2", "2006/1/2 15:04:05", "2006/1/2 15:04",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006",
}

// ParseTime reads every unambiguous spelling of a date or time. One without a
// zone is taken as UTC, so that the result is the same on every machine.
func ParseTime(spelling string) (time.Time, error) { return ParseTimeIn(spelling, time.UTC) }

// ParseTimeIn is ParseTime for what a person types, where a time without a zone is meant in theirs.
func ParseTimeIn(spelling string, zone *time.Location) (time.Time, error) {
	bare := strings.ToUpper(strings.Trim(spelling, " \t\"'"))
	// Most work items lack some date, and trying every layout is slow.
	if bare == "" {
		return time.Time{}, notADate(spelling)
	}
	for _, layout := range timeLayouts {
		if parsed, err := time.ParseInLocation(layout, bare, zone); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, notADate(spelling)
}

func notADate(spelling string) error {
	return fmt.Errorf("%q is not a date like 2031-03-04 or 2031-03-04T16:15:00Z", spelling)
}

// DateInName returns the first YYYY-MM-DD or YYYYMMDD in a file's name, as midnight UTC.
func DateInName(name string) (time.Time, bool) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	for i := range len(name) {
		if !strings.HasPrefix(name[i:], "20") || i > 0 && name[i-1] >= '0' && name[i-1] <= '9' {
			continue
		}
		for _, layout := range []string{time.DateOnly, "20060102"} {
			if date, err := time.Parse(layout, name[i:min(len(name), i+len(layout))]); err == nil {
				return date, true
			}
		}
	}
	return time.Time{}, false
}

// DatesIn returns the dates in the names of the folders' files with an extension, oldest first.
// A missing folder has none.
func DatesIn(files fs.FS, extension string, folders ...string) (dates []time.Time) {
	for _, folder := range folders {
		entries, _ := fs.ReadDir(files, folder)
		for _, entry := range entries {
			if date, ok := DateInName(entry.Name()); ok && strings.HasSuffix(entry.Name(), extension) {
				dates = append(dates, date)
			}
		}
	}
	slices.SortFunc(dates, time.Time.Compare)
	return dates
}

// Time is a moment in a JSON record, read in any spelling and written to the second.
type Time struct{ time.Time }

// MarshalJSON writes RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) { return json.Marshal(t.Format(time.RFC3339)) }

// UnmarshalJSON leaves the time zero for null or "".
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	if spelling := string(data); spelling != "null" && spelling != `""` {
		t.Time, err = ParseTime(strings.Trim(spelling, `"`))
	}
	return err
}
