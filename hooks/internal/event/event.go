// Package event reads what Claude Code writes to a hook's stdin.
package event

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The events that hubsync acts on.
const (
	SessionStart      = "SessionStart"
	PromptSubmit      = "UserPromptSubmit"
	PromptExpansion   = "UserPromptExpansion"
	PreToolUse        = "PreToolUse"
	PostToolUse       = "PostToolUse"
	ToolFailure       = "PostToolUseFailure"
	ToolBatch         = "PostToolBatch"
	PermissionRequest = "PermissionRequest"
	SubagentStart     = "SubagentStart"
	Stop              = "Stop"
	SessionEnd        = "SessionEnd"
)

const (
	maxBytes     = 256 << 20
	maxKeptBytes = 32 << 20 // once its long strings are cut
	maxMembers   = 1000     // of an object or a batch
	maxIDBytes   = 128
	maxSilence   = 2 * time.Second
	maxWait      = 15 * time.Second
)

// Event is one payload. A field that it lacks, or has in another shape, is zero.
type Event struct {
	Name      string
	SessionID string
	AgentID   string // set inside a subagent
	AgentType string
	PromptID  string
	Cwd       string
	PlanMode  bool
	Shortened bool // a text in it was cut at MaxTextBytes

	Source  string // why a session starts
	Prompt  string
	Command string // a typed command or skill
	Call    Call
	Batch   []Call
}

// Call is one use of a tool.
type Call struct {
	ID          string
	Tool        string
	Input       gjson.Result
	Response    gjson.Result
	Error       string
	Interrupted bool
}

// Output returns the text of the call's response: what a shell printed, or what the model was told.
func (c Call) Output() string {
	switch {
	case c.Response.IsObject():
		return c.Response.Get("stdout").Str + "\n" + c.Response.Get("stderr").Str
	case c.Response.IsArray():
		return c.Response.Get("0.text").Str
	}
	return c.Response.Str
}

// CallsSubagentTool reports whether the subagent tool is about to be called, under either of its names.
func (e Event) CallsSubagentTool() bool {
	return e.Name == PreToolUse && (e.Call.Tool == "Agent" || e.Call.Tool == "Task")
}

// LeadsToSubagent reports whether a subagent is starting, or may be about to.
func (e Event) LeadsToSubagent() bool {
	callsSkill := e.Name == PromptExpansion || e.Name == PreToolUse && e.Call.Tool == "Skill"
	return callsSkill || e.CallsSubagentTool() || e.Name == SubagentStart
}

// Digest is the same for two runs of the hook on one event.
func (e Event) Digest() uint32 {
	parts := []string{e.Name, e.PromptID, e.AgentID, e.Source, e.Call.ID}
	if len(e.Batch) > 0 {
		parts = append(parts, e.Batch[0].ID)
	}
	if e.Name == PermissionRequest {
		parts = append(parts, e.Call.Input.Raw)
	}
	return crc32.ChecksumIEEE([]byte(strings.Join(parts, "\n")))
}

// Read returns the event as soon as it is whole, whether or not stdin closes, and gives up on a silent stdin.
func Read(stdin io.Reader) (Event, error) {
	silence := time.NewTimer(maxWait)
	defer silence.Stop()
	var payload json.RawMessage
	done := make(chan error, 1)
	// PowerShell puts a byte order mark on what it pipes.
	withoutMark := unicode.BOMOverride(encoding.Nop.NewDecoder())
	short := &shortener{source: transform.NewReader(watched{io.LimitReader(stdin, maxBytes), silence}, withoutMark)}
	go func() { done <- json.NewDecoder(io.LimitReader(short, maxKeptBytes)).Decode(&payload) }()
	select {
	case err := <-done:
		if err != nil {
			return Event{}, fmt.Errorf("stdin is not one JSON event of at most %d MB, or %d MB without its long texts: %w",
				maxBytes>>20, maxKeptBytes>>20, err)
		}
		e := parse(gjson.ParseBytes(payload))
		e.Shortened = short.shortened
		return e, nil
	case <-silence.C:
	case <-time.After(maxWait):
	}
	return Event{}, errors.New("no whole event arrived on stdin")
}

// watched runs the timer while a read waits, and only then.
type watched struct {
	io.Reader
	silence *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.silence.Reset(maxSilence)
	defer w.silence.Stop()
	return w.Reader.Read(p)
}

// fields are an object's members, found in one pass because one of them may be a whole file.
type fields map[string]gjson.Result

func fieldsOf(object gjson.Result) fields {
	f := fields{}
	for key, value := range object.ForEach {
		if len(f) < maxMembers {
			f[key.Str] = value
		}
	}
	return f
}

func parse(payload gjson.Result) Event {
	f := fieldsOf(payload)
	e := Event{
		Name: f["hook_event_name"].Str, SessionID: cmp.Or(f.id("session_id"), "unknown"), AgentID: f.id("agent_id"),
		AgentType: f.id("agent_type"), PromptID: f.id("prompt_id"),
		Cwd: f["cwd"].Str, PlanMode: f["permission_mode"].Str == "plan",
		Source: f["source"].Str, Prompt: f["prompt"].Str, Command: f["command_name"].Str, Call: f.call(),
	}
	for _, call := range f["tool_calls"].ForEach {
		if len(e.Batch) == maxMembers {
			break
		}
		e.Batch = append(e.Batch, fieldsOf(call).call())
	}
	return e
}

func (f fields) call() Call {
	return Call{
		ID: f.id("tool_use_id"), Tool: f["tool_name"].Str, Input: f["tool_input"], Response: f["tool_response"],
		Error: f["error"].Str, Interrupted: f["is_interrupt"].Bool(),
	}
}

func (f fields) id(key string) string {
	id := f[key].Str
	return strings.ToValidUTF8(id[:min(len(id), maxIDBytes)], "")
}
