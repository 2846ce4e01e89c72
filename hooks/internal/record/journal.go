package record

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// This file writes the hooks' records and their log. They belong in files named for the day and the machine, so that
// no two machines ever write to one file. Nothing here touches a git working tree.

const compactDay = "20060102"

// LogEntry is one line of the log, which tells what hubsync did to a session and never enters git.
type LogEntry struct {
	Version   int          `json:"v"`
	Time      records.Time `json:"ts"`
	Event     string       `json:"event"`
	SessionID string       `json:"session_id,omitempty"`
	Flag      string       `json:"flag,omitempty"`
	Agent     string       `json:"agent,omitempty"`
	File      string       `json:"file,omitempty"`
	SHA256    string       `json:"sha256,omitempty"`
	Message   string       `json:"message,omitempty"`
}

// Log appends to the log.
func Log(h *hub.Hub, entry LogEntry) error {
	entry.Version = records.Version
	entry.Time = records.Time{Time: h.Now()}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	file := fileOf(h, hub.SessionsDir+"/log", "hooks_"+entry.Time.Format(compactDay)+"_")
	return appendLocally(h, file, line)
}

// WriteTurn adds to the session signals, unless a record with that id is there already.
func WriteTurn(h *hub.Hub, turn records.Turn) error {
	return add(h, hub.SignalsDir, turn.Time.Format(time.DateOnly)+"-", turn.ID, turn)
}

// WriteCorrection adds to the corrections, unless a record with that id is there already.
func WriteCorrection(h *hub.Hub, correction records.Correction) error {
	return add(h, hub.CorrectionsDir, "session_"+correction.Time.Format(compactDay)+"_", correction.ID, correction)
}

func add(h *hub.Hub, folder, prefix, id string, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	file := fileOf(h, h.RecordDir(folder), prefix)
	if h.RecordDir(folder) == folder && h.GitDir != "" {
		return records.AddToOutbox(h, file, line)
	}
	// No push would ever take this record out of the outbox.
	if earlier, _ := os.ReadFile(localPath(h, file)); bytes.Contains(earlier, []byte(`"id":"`+id+`"`)) {
		return nil
	}
	return appendLocally(h, file, line)
}

func appendLocally(h *hub.Hub, file string, line []byte) error {
	local := localPath(h, file)
	// Earlier releases wrote the file in the working tree. The archive takes only one file of a name, so on the day
	// of an upgrade the new one starts as a copy.
	if !files.Exists(local) {
		earlier, _ := os.ReadFile(h.MainPath(file))
		line = append(earlier, line...)
	}
	return files.AppendLine(local, line, 0o644)
}

func fileOf(h *hub.Hub, folder, prefix string) string {
	return path.Join(folder, prefix+h.Machine.Name+".jsonl")
}

// localPath returns the place of a state file that stays on this machine: in the git directory, if there is one.
func localPath(h *hub.Hub, file string) string {
	if h.GitDir == "" {
		return h.Path(file)
	}
	return h.SharedPrivate(filepath.FromSlash(strings.TrimPrefix(file, hub.StateDir+"/")))
}
