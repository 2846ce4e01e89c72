package phase

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"hubsync/internal/hint"
	"hubsync/internal/records"
)

// Source is how much of one kind of input there is, before any window or filter.
type Source struct {
	Files   int       `json:"files"`
	Records int       `json:"records"`
	Damaged int       `json:"damaged"`
	Newest  time.Time `json:"newest,omitzero"` // of the records up to the clock
}

// Journal collects what a run has to say about its input. It is safe for
// concurrent use, and outlives a failed phase.
type Journal struct {
	mu       sync.Mutex
	sources  map[string]Source
	damage   []records.Damage
	warnings []hint.Notice
}

// Count lists a source, by the name of its folder, in the report.
func (j *Journal) Count(name string, source Source) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sources == nil {
		j.sources = map[string]Source{}
	}
	j.sources[name] = source
}

// Damaged reports input that could not be read.
func (j *Journal) Damaged(damage ...records.Damage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.damage = append(j.damage, damage...)
}

// Unreadable reports a file or folder that was passed over whole.
func (j *Journal) Unreadable(name string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	j.Damaged(records.Damage{Position: records.Position{File: name}, Cause: err.Error()})
}

// Warn reports anything else that was skipped or needs a person.
func (j *Journal) Warn(notice hint.Notice) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.warnings, notice) {
		j.warnings = append(j.warnings, notice)
	}
}

// Entries returns what was collected.
func (j *Journal) Entries() (map[string]Source, []records.Damage, []hint.Notice) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.sources, j.damage, j.warnings
}
