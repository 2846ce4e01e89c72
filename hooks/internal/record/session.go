package record

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// This file keeps what one run of the hook must tell the next. It lies in the data folder, so it needs no hub. The
// state is small and bounded, so a run costs the same however long the session has gone on.

const (
	lockPatience = 3 * time.Second
	keptSessions = 200
)

// The extensions of a session's files.
const (
	stateFile    = ".json"
	lockFile     = ".lock"
	progressFile = ".progress"
)

// SessionState is one session's memory.
type SessionState struct {
	Turn      TurnNotes `json:"turn,omitzero"`
	WRK       string    `json:"wrk,omitempty"`       // the last id that the user named
	Subagents []string  `json:"subagents,omitempty"` // their transcripts, where only events name them
	Seen      []Seen    `json:"seen,omitempty"`      // the latest events

	Offered  []string `json:"offered,omitempty"`  // the flags of tutorials
	Briefed  []uint32 `json:"briefed,omitempty"`  // digests of the lessons in the session's context
	Reminded []uint32 `json:"reminded,omitempty"` // digests of a lesson and the agent or subagent that was reminded of it
	// Delegate stands for the subagent at work, where events do not mark its calls.
	Delegate uint32   `json:"delegate,omitempty"`
	Prompted []string `json:"prompted,omitempty"` // subagents about to start, whose prompt has their skills
}

// TurnNotes is what events have told about the current turn, and transcripts do not.
type TurnNotes struct {
	Begun    bool     `json:"begun,omitempty"` // the hook has seen its prompt
	Cleared  bool     `json:"cleared,omitempty"`
	PlanMode bool     `json:"plan_mode,omitempty"`
	Asked    []uint32 `json:"asked,omitempty"` // digests of the calls that needed the user's permission
}

// Seen is an event that a run of the hook has handled.
type Seen struct {
	Digest uint32 `json:"digest"`
	Agent  string `json:"agent"` // that the hook's command named
}

// SessionFolder holds the files of all sessions. Its name has the version, so two builds never overwrite each other's.
func SessionFolder(env hub.Env) string {
	if env.DataDir() == "" {
		return ""
	}
	return filepath.Join(env.DataDir(), "sessions-v1")
}

// SessionKey stands for a session in the name of a file. An id could hold any character.
func SessionKey(id string) string { return records.ID(id) }

// ProgressFile holds how far the session's transcripts have been read. Only the background process writes it.
func ProgressFile(env hub.Env, id string) string {
	return filepath.Join(SessionFolder(env), SessionKey(id)+progressFile)
}

// UpdateSession runs edit on the session's state, one hook at a time, and stores the
// result. If the state is out of reach, edit still runs, on an empty one.
func UpdateSession(ctx context.Context, env hub.Env, id string, edit func(*SessionState)) error {
	file, unlock, err := open(ctx, env, id)
	if err != nil {
		edit(&SessionState{})
		return err
	}
	defer unlock()
	var state SessionState
	stored, err := io.ReadAll(file)
	if err != nil || json.Unmarshal(stored, &state) != nil {
		state = SessionState{}
	}
	edit(&state)
	return errors.Join(overwrite(file, len(stored), state), file.Close())
}

func open(ctx context.Context, env hub.Env, id string) (_ *os.File, unlock func(), err error) {
	if SessionFolder(env) == "" {
		return nil, nil, hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	if err := os.MkdirAll(SessionFolder(env), 0o700); err != nil {
		return nil, nil, err
	}
	base := filepath.Join(SessionFolder(env), SessionKey(id))
	unlock, err = files.Lock(ctx, base+lockFile, lockPatience)
	if err != nil {
		return nil, nil, err
	}
	file, err := os.OpenFile(base+stateFile, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		unlock()
	}
	return file, unlock, err
}

// overwrite writes in place, because file systems flush a file that replaces another and the session would wait.
func overwrite(file *os.File, oldSize int, state SessionState) error {
	content, err := json.Marshal(state)
	if err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err == nil && len(content) < oldSize {
		err = file.Truncate(int64(len(content)))
	}
	return err
}

// RemoveSession deletes a session's files.
func RemoveSession(env hub.Env, id string) error {
	return remove(filepath.Join(SessionFolder(env), SessionKey(id)))
}

func remove(base string) (err error) {
	for _, extension := range []string{progressFile, stateFile, lockFile} {
		if failed := os.Remove(base + extension); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// PruneSessions forgets all but the most recently active sessions.
func PruneSessions(env hub.Env) {
	// What cannot be listed or removed now is tried again at another session's start.
	entries, _ := os.ReadDir(SessionFolder(env))
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return filepath.Ext(entry.Name()) != stateFile })
	if len(entries) <= keptSessions {
		return
	}
	var states []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			states = append(states, info)
		}
	}
	slices.SortFunc(states, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, state := range states[min(len(states), keptSessions):] {
		_ = remove(filepath.Join(SessionFolder(env), strings.TrimSuffix(state.Name(), stateFile)))
	}
}
