package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// tasks are the prompts of the demo's sessions.
var tasks = []string{
	"Round tide heights to centimetres", "Add the harbour at the river mouth", "Cache the tide table",
	"Show slack water", "Fix the hour lost to daylight saving", "Parse the buoy feed", "Drop the old importer",
	"Plot a week of tides", "Warn of spring tides", "Export a calendar", "Name the datum on each chart",
	"Retry a failed download", "Speed up the forecast", "Document the feed",
}

const (
	wrongCommand = "pytest tests"
	itsError     = "Exit code 127\nbash: pytest: command not found"
	rightCommand = "uv run pytest tests"
)

// newSession begins a transcript, and moves the machine's clock past it.
func newSession(p *fleettest.Program, m *fleettest.Machine, task string) *fleettest.Transcript {
	sum := sha256.Sum256([]byte(task))
	id := fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	session := fleettest.NewTranscript(p, m.Home, id, m.Dir, m.Now.Add(time.Hour))
	m.Now = m.Now.Add(12 * time.Hour)
	return session.Prompt(task)
}

func stumble(session *fleettest.Transcript) { succeed(session.Fail(wrongCommand, itsError)) }

func succeed(session *fleettest.Transcript) {
	session.Run(rightCommand, "12 passed in 0.41s").Reply("Done, and the tests pass.")
}

// failure is what Claude Code gives a hook after a shell call has failed.
type failure struct {
	Event     string            `json:"hook_event_name"`
	SessionID string            `json:"session_id"`
	Cwd       string            `json:"cwd"`
	Tool      string            `json:"tool_name"`
	Input     map[string]string `json:"tool_input"`
	Error     string            `json:"error"`
}

// hookAfterFailure returns what the hook has Claude Code tell the model.
func hookAfterFailure(p *fleettest.Program, m *fleettest.Machine) string {
	event, err := json.Marshal(failure{
		Event: "PostToolUseFailure", SessionID: "first-time", Cwd: m.Dir,
		Tool: "Bash", Input: map[string]string{"command": wrongCommand}, Error: itsError,
	})
	p.Must(err)
	hook := m.Hubsync("hook")
	hook.Stdin = bytes.NewReader(event)
	return gjson.Get(m.Must(hook), "hookSpecificOutput.additionalContext").Str
}
