package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"hubsync/hooks"
	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
)

// Each row times one call, in a session whose trace and transcript have each
// reached 1 MB, with a turn of 20 calls before it. The tool event is a 4 KB Edit.
func init() {
	const atMost15PercentSlower = 1 / 1.15
	benchmarks = append(benchmarks,
		benchmark{
			name: "hook/tool", peer: releasedPeer, target: atMost15PercentSlower, rounds: 301,
			prepare: func(s *setup) contest { return hookBesideReleased(s, "PostToolUse") },
		},
		benchmark{
			name: "hook/stop", peer: releasedPeer, rounds: 101,
			prepare: func(s *setup) contest { return hookBesideReleased(s, "Stop") },
		})
}

// hookBesideReleased gives each build a hub of its own, since they keep different notes between calls.
func hookBesideReleased(s *setup, event string) contest {
	ours, theirs := newHookSession(s, event), newHookSession(s, event)
	return contest{
		ours:  func(m *meter) { ours.time(m, ours.machine.Hubsync("hook")) },
		peer:  func(m *meter) { theirs.time(m, s.released(theirs.machine, "hook")) },
		agree: func() {},
	}
}

type hookSession struct {
	*setup
	machine *fleettest.Machine
	event   string
	edits   int
}

func newHookSession(s *setup, event string) *hookSession {
	m := s.fleet("alpha").Machine("alpha")
	m.Extra = []string{"CLAUDE_PROJECT_DIR=" + m.Dir}
	m.Write(hub.ConfigFile, "version: 1\nprimary: alpha\nmachines:\n  alpha: {}\n  beta: {ssh: beta, root: /srv/hub}\n")
	m.Write("transcript.jsonl",
		strings.Repeat(`{"type":"user","message":{"content":"`+strings.Repeat("x", 1000)+`"}}`+"\n", 1000*s.scale))
	h := &hookSession{setup: s, machine: m, event: event}
	for len(h.records("PostToolUse")) < s.scale<<20 {
		for range 25 * s.scale {
			h.turn()
		}
	}
	return h
}

func (h *hookSession) payload(event string) []byte {
	fields := map[string]any{
		"hook_event_name": event, "session_id": "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10", "cwd": h.machine.Dir,
		"transcript_path": h.machine.Path("transcript.jsonl"), "permission_mode": "default",
	}
	if event == "PostToolUse" {
		h.edits++
		fields["tool_name"], fields["tool_use_id"] = "Edit", fmt.Sprintf("toolu_%024d", h.edits)
		fields["tool_input"] = map[string]string{
			"file_path":  h.machine.Path(fmt.Sprintf("lib/tide%d.py", h.edits%8)),
			"old_string": "return 1",
			"new_string": "return 2",
		}
		fields["tool_response"] = map[string]string{"originalFile": strings.Repeat("def ebb():\n    return 1\n", 170)}
	}
	encoded, err := json.Marshal(fields)
	h.Must(err)
	return encoded
}

// turn ends the current turn and makes the calls of the next, without starting processes.
func (h *hookSession) turn() {
	options := hooks.Options{Env: h.machine.Hub().Env, Dir: h.machine.Dir}
	send := func(payload []byte) {
		_, err := hooks.Handle(context.Background(), bytes.NewReader(payload), options)
		h.Must(err)
	}
	send(h.payload("Stop"))
	for range 20 {
		send(h.payload("PostToolUse"))
		send(fmt.Appendf(nil, `{"hook_event_name": "PostToolBatch", "session_id": "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10",
			"tool_calls": [{"tool_use_id": "toolu_%024d"}]}`, h.edits))
	}
}

// records returns the file that hubsync appends the event to.
func (h *hookSession) records(event string) []byte {
	name := hub.SessionsDir + "/session_20310304_alpha.jsonl"
	if event == "Stop" {
		name = hub.SignalsDir + "/2031-03-04-alpha.jsonl"
	}
	content, _ := os.ReadFile(h.machine.Path(name))
	return content
}

// time requires that the call appends one record.
func (h *hookSession) time(m *meter, cmd *exec.Cmd) {
	h.turn()
	before := len(h.records(h.event))
	cmd.Stdin = bytes.NewReader(h.payload(h.event))
	// Collecting the preparation's garbage would otherwise compete with a call of a few milliseconds.
	runtime.GC()
	m.run(cmd)
	if added := bytes.Count(h.records(h.event)[before:], []byte("\n")); added != 1 {
		h.Fatalf("%s appended %d records", cmd, added)
	}
}
