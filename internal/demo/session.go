package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"hubsync/internal/fleettest"
)

// event is what Claude Code gives a hook on stdin.
type event struct {
	Name      string            `json:"hook_event_name"`
	SessionID string            `json:"session_id"`
	Cwd       string            `json:"cwd"`
	Prompt    string            `json:"prompt,omitempty"`
	Tool      string            `json:"tool_name,omitempty"`
	Input     map[string]string `json:"tool_input,omitempty"`
	ToolUseID string            `json:"tool_use_id,omitempty"`
	Error     string            `json:"error,omitempty"`
}

// work plays one session that edits a file until its test passes.
func work(p *fleettest.Program, m *fleettest.Machine, attempts int) {
	session := m.Name + "-" + m.Now.Format("0102")
	send := func(e event) {
		m.Now = m.Now.Add(6 * time.Minute)
		e.SessionID, e.Cwd, e.ToolUseID = session, m.Dir, fmt.Sprint("call-", m.Name, m.Now.Unix())
		payload, err := json.Marshal(e)
		p.Must(err)
		hook := m.Hubsync("hook")
		hook.Stdin = bytes.NewReader(payload)
		m.Must(hook)
	}
	edit := map[string]string{
		"file_path":  m.Path("lib/tide.py"),
		"old_string": "def height(t):",
		"new_string": "def height(t, datum):",
	}
	test := map[string]string{"command": "pytest tests/test_tide.py"}

	send(event{Name: "UserPromptSubmit", Prompt: "Make the tide heights right"})
	for range attempts {
		send(event{Name: "PostToolUse", Tool: "Edit", Input: edit})
		send(event{Name: "PostToolUseFailure", Tool: "Bash", Input: test, Error: "Exit code 1\nAssertionError: 2.4 != 2.1"})
	}
	send(event{Name: "PostToolUse", Tool: "Edit", Input: edit})
	send(event{Name: "PostToolUse", Tool: "Bash", Input: test})
	send(event{Name: "Stop"})
}
