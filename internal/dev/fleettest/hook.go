package fleettest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// Transcribe plays Claude Code's part in a hook event: it adds the event's prompt or call to the session's
// transcript, and returns the event with that file's path. The session started in dir. An event that names a
// transcript already is left as it is.
func Transcribe(t Failer, home, dir string, now time.Time, payload []byte) []byte {
	t.Helper()
	e := gjson.ParseBytes(payload)
	if !e.IsObject() || e.Get("transcript_path").Exists() {
		return payload
	}
	id := strings.ReplaceAll(e.Get("session_id").Str, "/", "-")
	s := NewTranscript(t, home, id, dir, now)
	payload, err := sjson.SetBytes(payload, "transcript_path", s.Path)
	must(t, err)
	if agent := e.Get("agent_id").Str; agent != "" {
		s = NewTranscript(t, home, id+"/agent-"+agent, dir, now)
	}
	row := func(kind string, content any, result json.RawMessage) {
		s.write(object{
			"type": kind, "uuid": "row-" + records.NewID() + records.NewID(), "sessionId": id, "timestamp": now,
			"cwd": cmp.Or(e.Get("cwd").Str, dir), "permissionMode": e.Get("permission_mode").Str,
			"message": object{"role": kind, "content": content}, "toolUseResult": result,
		})
	}
	switch name := e.Get("hook_event_name").Str; name {
	case "UserPromptSubmit":
		row("user", e.Get("prompt").Str, nil)
	case "UserPromptExpansion":
		row("user", "<command-message></command-message><command-name>/"+e.Get("command_name").Str+"</command-name>", nil)
	case "PostToolUse", "PostToolUseFailure":
		call := "toolu_" + records.NewID() + records.NewID()
		input := json.RawMessage(cmp.Or(e.Get("tool_input").Raw, "{}"))
		row("assistant", []object{{"type": "tool_use", "id": call, "name": e.Get("tool_name").Str, "input": input}}, nil)
		result := cmp.Or(e.Get("tool_response").Raw, "{}")
		if e.Get("is_interrupt").Bool() {
			result = `{"interrupted": true}`
		}
		output := cmp.Or(e.Get("error").Str, e.Get("tool_response.stdout").Str, e.Get("tool_response").Str)
		block := object{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": name != "PostToolUse"}
		row("user", []object{block}, json.RawMessage(result))
	}
	return payload
}

// Hook gives the real hook an event of a session in the checkout, after Transcribe, and returns its answer.
// At a turn's end it also waits until the turn is recorded and its work is captured.
func (m *Machine) Hook(payload []byte) string {
	m.fleet.t.Helper()
	hook := m.Hubsync("hook")
	hook.Stdin = bytes.NewReader(Transcribe(m.fleet.t, m.Home, m.Dir, m.Now, payload))
	answer := m.Must(hook)
	if gjson.GetBytes(payload, "hook_event_name").Str == "Stop" {
		m.MustRun("version") // every command first finishes the turns that are due
		m.awaitCapture()
	}
	return answer
}

func (m *Machine) awaitCapture() {
	m.fleet.t.Helper()
	unsent := filepath.Join(hub.Env{Home: m.Home}.DataDir(), "unsent", "*.json")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if waiting, _ := filepath.Glob(unsent); len(waiting) == 0 {
			return
		}
	}
	m.fleet.t.Fatalf("the hook's background process did not capture the turn")
}
