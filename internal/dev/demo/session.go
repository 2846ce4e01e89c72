package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// pastTasks are the prompts of the sessions that ran before hubsync was installed.
var pastTasks = []string{
	"Round tide heights to centimetres", "Add the harbour at the river mouth", "Cache the tide table",
	"Fix the hour lost to daylight saving",
}

func sessionID(task string) string {
	sum := sha256.Sum256([]byte(task))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// stumble writes a session that makes a mistake and finds the cure, and moves the machine's clock past it.
func stumble(p *fleettest.Program, m *fleettest.Machine, task string) {
	fleettest.NewTranscript(p, m.Home, sessionID(task), m.Dir, m.Now.Add(time.Hour)).
		Prompt(task).
		Fail("npm run check", "Exit code 1\nnpm error Missing script: \"check\"").
		Run("npm run typecheck", "Found 0 errors.").
		Reply("Done, and the checks pass.")
	m.Now = m.Now.Add(12 * time.Hour)
}

// event is what Claude Code gives a hook.
type event struct {
	Name      string     `json:"hook_event_name"`
	SessionID string     `json:"session_id"`
	Cwd       string     `json:"cwd"`
	Prompt    string     `json:"prompt,omitempty"`
	Tool      string     `json:"tool_name,omitempty"`
	Input     *shellCall `json:"tool_input,omitempty"`
}

type shellCall struct {
	Command string `json:"command"`
}

// tell gives the real hook an event of the machine's current session, and returns its answer.
func tell(p *fleettest.Program, m *fleettest.Machine, e event) gjson.Result {
	e.SessionID, e.Cwd = sessionID(m.Name), m.Dir
	payload, err := json.Marshal(e)
	p.Must(err)
	return gjson.Parse(m.Hook(payload))
}

// finishTurn plays one turn of a session that is never ended, as when a laptop is closed.
func finishTurn(p *fleettest.Program, m *fleettest.Machine, prompt string) {
	tell(p, m, event{Name: "UserPromptSubmit", Prompt: prompt})
	tell(p, m, event{Name: "Stop"})
}
