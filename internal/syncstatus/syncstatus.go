// Package syncstatus remembers how the last push or pull went, for readers
// that cannot afford to run git, such as hooks.
package syncstatus

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/stored"
)

const version = 1

// Status is the outcome of the latest runs. The zero value is a checkout that never synced.
type Status struct {
	LastSuccess time.Time `json:"last_success,omitzero"`
	// FailingSince is the first of the runs that have failed in a row, and Failure is why the latest did.
	FailingSince time.Time    `json:"failing_since,omitzero"`
	Failure      *hint.Notice `json:"failure,omitempty"`
	// Blocked is what keeps the checkout from following the remote.
	Blocked *hint.Notice `json:"blocked,omitempty"`
	Held    []Held       `json:"held,omitempty"`
	// Dropped is what a rewrite of the remote's history took away, until a person's own push or pull has said so.
	Dropped *hint.Notice `json:"dropped,omitempty"`
}

// Held is a file, or a removal from one, that stays on this machine until a person acts.
type Held struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Next   string `json:"next"`
}

type statusFile struct {
	Version int `json:"version"`
	Status
}

// Read returns the status, which all worktrees of a clone share. A missing or damaged file reads as the zero Status.
func Read(h *hub.Hub) (Status, error) {
	content, err := os.ReadFile(path(h))
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}, nil
	} else if err != nil {
		return Status{}, err
	}
	var file statusFile
	err = json.Unmarshal(content, &file)
	if err := stored.CheckVersion(path(h), file.Version, version); err != nil {
		return Status{}, err
	}
	if err != nil {
		file = statusFile{}
	}
	return file.Status, nil
}

// Update stores the status as edit leaves it.
func Update(h *hub.Hub, edit func(*Status)) error {
	status, err := Read(h)
	if err != nil {
		return err
	}
	edit(&status)
	content, err := json.Marshal(statusFile{version, status})
	if err != nil {
		return err
	}
	return atomicfile.Write(path(h), append(content, '\n'), 0o644)
}

// Succeed notes a run that did its work.
func (s *Status) Succeed(now time.Time) {
	s.LastSuccess, s.FailingSince, s.Failure = now, time.Time{}, nil
}

// Fail notes a run that ended in err.
func (s *Status) Fail(now time.Time, err error) {
	if s.Failure == nil {
		s.FailingSince = now
	}
	s.Failure = new(hint.NoticeOf(err))
}

func path(h *hub.Hub) string { return h.SharedPrivate("status.json") }
