package rule

import (
	"errors"
	"io/fs"
	"slices"
	"sync"

	"hubsync/internal/base/hint"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/source"
)

// Source is how much there is of one kind of input.
type Source = source.Source

// Journal collects what a run has to say about its input, and outlives a failed phase.
// Its methods are safe for concurrent use.
type Journal struct {
	Sources  map[string]Source
	Damage   []records.Damage
	Warnings []hint.Notice
	mu       sync.Mutex
}

// Count lists a source, by the name of its folder, in the report.
func (j *Journal) Count(name string, count Source) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Sources[name] = count
}

// Damaged reports input that could not be read.
func (j *Journal) Damaged(damage ...records.Damage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Damage = append(j.Damage, damage...)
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
	if !slices.Contains(j.Warnings, notice) {
		j.Warnings = append(j.Warnings, notice)
	}
}
