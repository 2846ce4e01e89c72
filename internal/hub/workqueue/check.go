package workqueue

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/hub/records"
)

// Audit is the state of the queue's ids.
type Audit struct {
	Files      int              `json:"files"`
	HighestID  int              `json:"highest_id"`
	LastID     int              `json:"last_id"`
	Duplicates []Duplicate      `json:"duplicates"`
	Unreadable []records.Damage `json:"unreadable"`

	lastIDUnknown bool
}

// Duplicate is an id in more than one file name.
type Duplicate struct {
	ID    string   `json:"id"`
	Paths []string `json:"paths"`
}

// Lagging reports whether a script that trusts last_id would give out an id that is in use.
func (a Audit) Lagging() bool { return !a.lastIDUnknown && a.LastID < a.HighestID }

// Check audits the queue, taking ids from file names.
func Check(view fs.FS) (Audit, error) {
	items, damage, err := Read(view)
	if err != nil {
		return Audit{}, err
	}
	audit := Audit{Files: len(items), Duplicates: []Duplicate{}, Unreadable: append([]records.Damage{}, damage...)}
	state, err := readState(view)
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), stateFile+": ")
		audit.Unreadable = append(audit.Unreadable, records.Damage{Position: records.Position{File: stateFile}, Cause: cause})
		audit.lastIDUnknown = true
	}
	audit.LastID = state.lastID

	paths := map[int][]string{}
	for _, item := range items {
		paths[item.Number] = append(paths[item.Number], item.Path)
		audit.HighestID = max(audit.HighestID, item.Number)
	}
	for _, number := range slices.Sorted(maps.Keys(paths)) {
		if number > 0 && len(paths[number]) > 1 {
			audit.Duplicates = append(audit.Duplicates, Duplicate{FormatID(number), paths[number]})
		}
	}
	return audit, nil
}
