// Package session keeps what one hook call must tell the next. The state is
// small and bounded, so a call costs the same however long the session has run.
package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/records"
)

const (
	// The version is in the name, so that two builds never read or overwrite each other's state.
	folder       = "sessions-v1"
	lockPatience = 3 * time.Second
	keptSessions = 200
)

// State is one session's memory.
type State struct {
	Turn      records.Turn `json:"turn"`                 // what has happened since the last Stop
	PromptWRK string       `json:"wrk,omitempty"`        // the last id that the user named
	Committed []string     `json:"committed,omitempty"`  // the WRKs that have a commit
	Unbatched []uint32     `json:"unbatched,omitempty"`  // recorded calls that a batch event will name again
	Asked     []uint32     `json:"asked,omitempty"`      // calls that wait for the user's permission
	LastCall  uint32       `json:"last_call,omitempty"`  // a checksum, to know the same call again
	Seen      []uint32     `json:"seen,omitempty"`       // the latest events
	WiredOnce bool         `json:"wired_once,omitempty"` // the settings run the hook once for every event

	EditCount int    `json:"edit_count,omitempty"`
	Edits     []Edit `json:"edits,omitempty"` // the latest of each file, oldest first
	// Checked lists the checks that have failed since the last edit.
	Checked []records.CorrectionType `json:"checked,omitempty"`
	// Unblamed is a check that failed before any edit. The next edit answers it.
	Unblamed *Failure `json:"unblamed,omitempty"`

	Offered  []string `json:"offered,omitempty"`  // the flags of lessons
	Told     []string `json:"told,omitempty"`     // the failures whose remedy the model was given
	Prompted []string `json:"prompted,omitempty"` // subagents about to start, whose prompt has their skills
}

// Edit is the latest change to a file.
type Edit struct {
	File     string `json:"file"`
	Tool     string `json:"tool"`
	Unix     int64  `json:"at"`
	Chain    string `json:"chain,omitempty"`
	Position int    `json:"position,omitempty"`
	Blamed   bool   `json:"blamed,omitempty"` // a correction already explains the next edit
}

// Failure is a failed test or lint run.
type Failure struct {
	Type  records.CorrectionType `json:"type"`
	Class string                 `json:"class"`
	Unix  int64                  `json:"at"`
}

// Update runs edit on the session's state, one hook at a time, and stores the
// result. If the state is out of reach, edit still runs, on an empty one.
func Update(ctx context.Context, h *hub.Hub, id string, edit func(*State)) error {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	base := h.SharedPrivate(folder, fmt.Sprintf("%016x", hash.Sum64()))

	var file *os.File
	unlock, err := lockfile.Lock(ctx, base+".lock", lockPatience)
	if err == nil {
		defer unlock()
		file, err = os.OpenFile(base+".json", os.O_RDWR|os.O_CREATE, 0o644)
	}
	if err != nil {
		edit(&State{})
		return err
	}
	var state State
	stored, err := io.ReadAll(file)
	if err != nil || json.Unmarshal(stored, &state) != nil {
		state = State{}
	}
	edit(&state)
	return errors.Join(overwrite(file, len(stored), state), file.Close())
}

// overwrite writes in place, because file systems flush a file that replaces
// another. A crash can cost the turn's summary; its calls are in the trace.
func overwrite(file *os.File, oldSize int, state State) error {
	content, err := json.Marshal(state)
	if err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err == nil && len(content) < oldSize {
		err = file.Truncate(int64(len(content)))
	}
	return err
}

// Prune forgets all but the most recently active sessions.
func Prune(h *hub.Hub) {
	// What cannot be listed or removed now will be at another session's start.
	entries, _ := os.ReadDir(h.SharedPrivate(folder))
	if len(entries) <= 2*keptSessions {
		return
	}
	var states []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" {
			states = append(states, info)
		}
	}
	slices.SortFunc(states, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, state := range states[min(len(states), keptSessions):] {
		base := h.SharedPrivate(folder, strings.TrimSuffix(state.Name(), ".json"))
		_ = os.Remove(base + ".lock")
		_ = os.Remove(base + ".json")
	}
}
