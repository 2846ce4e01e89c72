// Package journal writes the hooks' records. They belong in files named for the
// day and the machine, so that no two machines ever write to one file.
package journal

import (
	"encoding/json"
	"errors"
	"time"

	"hubsync/hooks/internal/branch"
	"hubsync/internal/atomicfile"
	"hubsync/internal/hub"
	"hubsync/internal/outbox"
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
	entry.Version = records.Version
	entry.Time = records.Time{Time: h.Now()}
	return appendRecord(h, fileOf(h, logDir, "hooks_"+entry.Time.Format(compactDay)+"_"), entry)
}

// Journal takes the records of one session.
type Journal struct {
	Hub     *hub.Hub
	Project string
	// InCheckout also puts records into the day's files, while the hub's branch is checked out.
	InCheckout bool
}

// Trace appends to the raw trace.
func (j Journal) Trace(call records.Call) error {
	call.Version, call.Project = records.Version, j.Project
	return appendRecord(j.Hub, fileOf(j.Hub, hub.SessionsDir, "session_"+call.Time.Format(compactDay)+"_"), call)
}

// Turn adds to the session signals. It reports whether the record is kept somewhere, whatever the error.
func (j Journal) Turn(turn records.Turn) (kept bool, err error) {
	turn.Event = records.TurnEvent
	turn.Version, turn.ID = records.Version, records.NewID()
	turn.Machine, turn.Project = j.Hub.Machine.Name, j.Project
	return j.share(hub.SignalsDir, turn.Time.Format(time.DateOnly)+"-", turn)
}

// Correction adds to the corrections.
func (j Journal) Correction(correction records.Correction) error {
	correction.Version, correction.ID = records.Version, records.NewID()
	correction.Machine, correction.Project = j.Hub.Machine.Name, j.Project
	_, err := j.share(hub.CorrectionsDir, "session_"+correction.Time.Format(compactDay)+"_", correction)
	return err
}

func (j Journal) share(folder, prefix string, record any) (kept bool, err error) {
	h := j.Hub
	file := fileOf(h, h.RecordDir(folder), prefix)
	// Nothing would ever take these out of the outbox.
	if h.RecordDir(folder) != folder || h.GitDir == "" {
		err := appendRecord(h, file, record)
		return err == nil, err
	}
	line, err := json.Marshal(record)
	if err != nil {
		return false, err
	}
	// The day's file comes first, as outbox.Add requires.
	var appendErr error
	if j.InCheckout && branch.IsCheckedOut(h) {
		appendErr = atomicfile.AppendLine(h.Path(file), line, 0o644)
		kept = appendErr == nil
	}
	err = outbox.Add(h, file, line)
	return kept || err == nil, errors.Join(appendErr, err)
}

func fileOf(h *hub.Hub, folder, prefix string) string {
	return folder + "/" + prefix + h.Machine.Name + ".jsonl"
}

// appendRecord writes in the main checkout, where the archive looks and which outlasts every worktree.
func appendRecord(h *hub.Hub, file string, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return atomicfile.AppendLine(h.MainPath(file), line, 0o644)
}
