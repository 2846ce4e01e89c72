// Package journal appends the hooks' records to files named for the day and
// the machine, so that no two machines ever write to one file.
package journal

import (
	"encoding/json"
	"time"

	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
	"hubsync/internal/records"
)

const (
	logDir     = hub.SessionsDir + "/log"
	compactDay = "20060102"
)

// Entry is one line of the log, which tells what hubsync did to a session and never enters git.
type Entry struct {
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
func Log(h *hub.Hub, entry Entry) error {
	entry.Version, entry.Time = records.Version, records.Time{Time: h.Now()}
	return write(h, logDir, "hooks_"+entry.Time.Format(compactDay)+"_", entry)
}

// Trace appends to the raw trace.
func Trace(h *hub.Hub, call records.Call) error {
	return write(h, hub.SessionsDir, "session_"+call.Time.Format(compactDay)+"_", call)
}

// Turn appends to the session signals.
func Turn(h *hub.Hub, turn records.Turn) error {
	return write(h, h.RecordDir(hub.SignalsDir), turn.Time.Format(time.DateOnly)+"-", turn)
}

// Correction appends to the corrections.
func Correction(h *hub.Hub, correction records.Correction) error {
	return write(h, h.RecordDir(hub.CorrectionsDir), "session_"+correction.Time.Format(compactDay)+"_", correction)
}

func write(h *hub.Hub, folder, prefix string, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return atomicfile.AppendLine(h.Path(folder+"/"+prefix+h.Machine.Name+".jsonl"), line, 0o644)
}
