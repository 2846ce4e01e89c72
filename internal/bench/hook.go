package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"hubsync/hooks"
	"hubsync/internal/fleettest"
	"hubsync/internal/hub"
)

// Each row times one call, in a session whose trace and transcript have each
// reached 1 MB, with a turn of 20 calls before it. The tool event is a 4 KB Edit.
func init() {
	for _, event := range []struct{ name, event string }{{"stop", "Stop"}, {"tool", "PostToolUse"}} {
		row := func(name, peer string, target float64, other func(*hookSession) contest) benchmark {
			return benchmark{
				name:   "hook/" + event.name + name,
				peer:   peer,
				target: target,
				rounds: 101,
				prepare: func(s *setup) contest {
					return other(newHookSession(s, event.event))
				},
			}
		}
		benchmarks = append(benchmarks,
			row("", "bash and jq append", 6, (*hookSession).againstShell),
			row("-startup", "empty Go program", 0.333, (*hookSession).againstEmptyProgram))
	}
}

const shellHook = `dir="$CLAUDE_PROJECT_DIR/.claude/state/shell"
mkdir -p "$dir"
jq -c --arg ts "$(date -u +%FT%TZ)" '{ts: $ts, event: .hook_event_name, session_id, tool: .tool_name, file: .tool_input.file_path}' >>"$dir/records.jsonl"
`

type hookSession struct {
	*setup
	machine *fleettest.Machine
	event   string
	edits   int
	written int // the records that the timed calls have added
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

func (h *hookSession) time(m *meter, cmd *exec.Cmd) {
	cmd.Stdin = bytes.NewReader(h.payload(h.event))
	// Collecting the preparation's garbage would otherwise compete with a call of a few milliseconds.
	runtime.GC()
	m.run(cmd)
}

func (h *hookSession) ours(m *meter) {
	h.turn()
	before := len(h.records(h.event))
	h.time(m, h.machine.Hubsync("hook"))
	added := bytes.Count(h.records(h.event)[before:], []byte("\n"))
	if h.written += added; added != 1 {
		h.Fatalf("hubsync appended %d records", added)
	}
}

func (h *hookSession) againstShell() contest {
	return contest{
		ours: h.ours,
		peer: func(m *meter) { h.time(m, h.machine.Command("bash", "-c", shellHook)) },
		agree: func() {
			if h.alone {
				return
			}
			if theirs := strings.Count(h.machine.Read(hub.StateDir+"/shell/records.jsonl"), "\n"); theirs != h.written {
				h.Fatalf("hubsync appended %d records, and the shell %d", h.written, theirs)
			}
		},
	}
}

func (h *hookSession) againstEmptyProgram() contest {
	empty := filepath.Join(h.TempDir(), "empty")
	h.machine.Write(empty+".go", "package main\n\nfunc main() {}\n")
	if output, err := exec.Command("go", "build", "-o", empty, empty+".go").CombinedOutput(); err != nil {
		h.Fatalf("build an empty program: %v\n%s", err, output)
	}
	return contest{
		ours: h.ours,
		peer: func(m *meter) {
			// Both programs start from caches that the same work has just been through.
			h.turn()
			h.time(m, h.machine.Command(empty))
		},
		agree: func() {},
	}
}
