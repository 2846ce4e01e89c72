package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// This file remembers how the last push or pull went, for readers that cannot afford to run git, such as hooks.

const syncStatusVersion = 1

// SyncStatus is the outcome of the latest runs. The zero value is a checkout that never synced.
type SyncStatus struct {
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
	SyncStatus
}

// ReadSyncStatus returns the status, which all worktrees of a clone share. A missing or damaged file is the zero value.
func ReadSyncStatus(h *hub.Hub) (SyncStatus, error) {
	content, err := os.ReadFile(syncStatusPath(h))
	if errors.Is(err, fs.ErrNotExist) {
		return SyncStatus{}, nil
	} else if err != nil {
		return SyncStatus{}, err
	}
	var file statusFile
	err = json.Unmarshal(content, &file)
	if err := files.CheckVersion(syncStatusPath(h), file.Version, syncStatusVersion); err != nil {
		return SyncStatus{}, err
	}
	if err != nil {
		file = statusFile{}
	}
	return file.SyncStatus, nil
}

// UpdateSyncStatus stores the status as edit leaves it.
func UpdateSyncStatus(h *hub.Hub, edit func(*SyncStatus)) error {
	status, err := ReadSyncStatus(h)
	if err != nil {
		return err
	}
	edit(&status)
	content, err := json.Marshal(statusFile{syncStatusVersion, status})
	if err != nil {
		return err
	}
	return files.Write(syncStatusPath(h), append(content, '\n'), 0o644)
}

// Succeed notes a run that did its work.
func (s *SyncStatus) Succeed(now time.Time) {
	s.LastSuccess, s.FailingSince, s.Failure = now, time.Time{}, nil
}

// Fail notes a run that ended in err.
func (s *SyncStatus) Fail(now time.Time, err error) {
	if s.Failure == nil {
		s.FailingSince = now
	}
	s.Failure = new(hint.NoticeOf(err))
}

func syncStatusPath(h *hub.Hub) string { return h.SharedPrivate("status.json") }

// Problems says whether pushes are failing, and whether the checkout has to stay behind the remote.
func (s SyncStatus) Problems() (problems []hint.Notice) {
	if s.Failure != nil {
		problems = append(problems, hint.Notice{
			Message: fmt.Sprintf("pushes have been failing since %s: %s", s.FailingSince.Format(time.DateOnly),
				s.Failure.Message),
			Next: s.Failure.Next,
		})
	}
	if s.Dropped != nil {
		problems = append(problems, *s.Dropped)
	}
	if s.Blocked != nil {
		problems = append(problems, *s.Blocked)
	}
	return problems
}
