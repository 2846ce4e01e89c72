package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// loggingHook is the least that a shell hook does after each call.
const loggingHook = `jq -c '{session: .session_id, tool: .tool_name, input: .tool_input}' >> "$0"`

const turnCalls, turnShellCalls = 50, 15

// hookTurn times every hook that a turn waits for. The record is made in the background, and is only checked.
func hookTurn(s *setup) contest {
	machine := s.fleet("alpha").Machine("alpha")
	machine.Write(hub.ConfigFile, "version: 1\nprimary: alpha\n")
	event := func(name, fields string) []byte {
		return fmt.Appendf(nil, `{"session_id": "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10", "cwd": %q, "hook_event_name": %q%s}`,
			machine.Dir, name, fields)
	}
	send := func(m *meter, hook *exec.Cmd, payload []byte) {
		hook.Stdin = bytes.NewReader(payload)
		m.run(hook)
	}
	transcribe := func(payload []byte) []byte {
		return fleettest.Transcribe(s, machine.Home, machine.Dir, machine.Now, payload)
	}
	log, turns := filepath.Join(machine.Home, "calls.jsonl"), 0
	return contest{
		ours: func(m *meter) {
			turns++
			send(m, machine.Hubsync("hook"), transcribe(event("UserPromptSubmit", `, "prompt": "Go on"`)))
			for i := range turnCalls {
				if i >= turnShellCalls {
					transcribe(event("PostToolUse", callFields(i)))
					continue
				}
				send(m, machine.Hubsync("hook"), transcribe(event("PreToolUse", callFields(i))))
				send(m, machine.Hubsync("hook"), transcribe(event("PostToolUse", callFields(i))))
			}
			send(m, machine.Hubsync("hook"), transcribe(event("Stop", "")))
			machine.MustRun("finish-turns")
		},
		peer: func(m *meter) {
			for i := range turnCalls {
				send(m, machine.Command("bash", "-c", loggingHook, log), event("PostToolUse", callFields(i)))
			}
		},
		agree: func() {
			waiting, _, err := records.ReadOutbox(machine.Hub())
			s.Must(err)
			recorded := 0
			for _, record := range waiting {
				recorded += int(gjson.GetBytes(record.Line, "tool_calls").Int())
			}
			if recorded != turns*turnCalls || !s.alone && strings.Count(machine.Read(log), "\n") != recorded {
				s.Fatalf("the outbox has records of %d calls, and there were %d", recorded, turns*turnCalls)
			}
		},
	}
}

func callFields(i int) string {
	if i < turnShellCalls {
		return fmt.Sprintf(`, "tool_name": "Bash", "tool_input": {"command": "pytest -q tests/tide%d.py | tail"}, `+
			`"tool_response": {"stdout": "4 passed"}`, i)
	}
	return fmt.Sprintf(`, "tool_name": "Read", "tool_input": {"file_path": "tide%d.py"}`, i)
}
