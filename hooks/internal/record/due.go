package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/records"
)

// This file keeps the turns that are due, and reads each from its session's transcripts.
//
// The hook only notes that a turn has ended. The note holds everything that could change afterwards, such as the size
// of each transcript. So a turn gives the same result whenever it is read, and however often.

// Cause is the event that made a note.
type Cause string

// Only Stopped is sure to end a turn. No Stop follows an interrupt or a crash, or a subagent that outlasts the
// last turn, so the session's end or its next start takes those up.
const (
	Started Cause = "started" // a new session, whose transcript will be read from its first line
	Resumed Cause = "resumed" // what the transcript holds so far has been recorded, here or on another machine
	Stopped Cause = "stopped"
	Ended   Cause = "ended"
)

// Note says that the new part of a session's transcripts is due.
type Note struct {
	Name string `json:"-"` // of its file; no two notes share one

	Cause     Cause     `json:"cause"`
	Time      time.Time `json:"time"`
	Hostname  string    `json:"hostname"` // the command that finishes the turn may run with another
	Agent     string    `json:"agent"`
	SessionID string    `json:"session_id"`
	TurnNotes

	Transcript string           `json:"transcript,omitempty"`
	Sizes      map[string]int64 `json:"sizes,omitempty"` // of the transcript and the subagents' files

	Dir     string          `json:"dir"`   // where the session started
	Roots   []string        `json:"roots"` // every name of its project's root
	Project project.Project `json:"project"`
	// Hubs are the hub's checkout that the session used and the main one, since a worktree may be gone soon.
	Hubs          []string `json:"hubs,omitempty"`
	FetchedConfig bool     `json:"fetched_config,omitempty"` // the remote's config counts, and not the checkout's

	ActiveWRK string `json:"active_wrk,omitempty"` // from the hub's file
	PromptWRK string `json:"prompt_wrk,omitempty"` // for a turn without a transcript
}

const noteExtension = ".json"

func dueFolder(env hub.Env) string { return filepath.Join(SessionFolder(env), "due") }

// Add stores a note. It takes no lock and does not wait for the disk, because the session waits for it.
func Add(env hub.Env, note Note) error {
	content, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dueFolder(env), 0o700); err != nil {
		return err
	}
	// Names sort in the order of writing. They use the real clock, since HUBSYNC_NOW stands still.
	name := fmt.Sprintf("%020d-%s-%s", time.Now().UnixNano(), records.NewID(), SessionKey(note.SessionID))
	file := filepath.Join(dueFolder(env), name+noteExtension)
	if err := os.WriteFile(file+files.TempSuffix, content, 0o600); err != nil {
		return err
	}
	return files.RenameUnflushed(file+files.TempSuffix, file)
}

// Due returns the names of the notes that wait, oldest first.
func Due(env hub.Env) (names []string) {
	if SessionFolder(env) == "" {
		return nil
	}
	// The hook reports a folder that cannot be used.
	entries, _ := os.ReadDir(dueFolder(env))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == noteExtension {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Open reads a note. It drops one that a power cut has damaged; the session's next turn then covers its calls.
func Open(env hub.Env, name string) (note Note, found bool, err error) {
	content, err := os.ReadFile(filepath.Join(dueFolder(env), name))
	if err != nil {
		return note, false, unlessMissing(err)
	}
	if json.Unmarshal(content, &note) != nil {
		return note, false, Drop(env, name)
	}
	note.Name = name
	return note, true, nil
}

// Drop removes a note whose work is done.
func Drop(env hub.Env, name string) error {
	return unlessMissing(os.Remove(filepath.Join(dueFolder(env), name)))
}

// DropAll removes every note of a session.
func DropAll(env hub.Env, sessionID string) (err error) {
	for _, name := range Due(env) {
		if strings.HasSuffix(name, SessionKey(sessionID)+noteExtension) {
			err = errors.Join(err, Drop(env, name))
		}
	}
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
