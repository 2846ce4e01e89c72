package main

import (
	"bytes"
	"fmt"

	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// The row times the end of a turn of 20 calls in a session of 100 MB: the hook, and the work that makes the record.
func init() {
	benchmarks = append(benchmarks, benchmark{
		name: "hook/turn", peer: "the same in 1 MB", rounds: 21,
		prepare: func(s *setup) contest {
			long, short := newHookSession(s, s.scale*100<<20), newHookSession(s, 1<<20)
			return contest{ours: long.turn, peer: short.turn, agree: func() {}}
		},
	})
}

const hookSessionID = "5f0c6a52-1d1e-4a43-9c57-0d8e6f3b2a10"

type hookSession struct {
	*setup
	machine *fleettest.Machine
	calls   int
}

func newHookSession(s *setup, size int) *hookSession {
	m := s.fleet("alpha").Machine("alpha")
	m.Write(hub.ConfigFile, "version: 1\nprimary: alpha\n")
	h := &hookSession{setup: s, machine: m}
	path := gjson.GetBytes(h.transcribe(`"hook_event_name": "UserPromptSubmit", "prompt": "Begin"`), "transcript_path").Str
	m.Append(path, string(newCorpus(s).rows(hookSessionID, m.Dir, m.Now, size)))
	m.Hook(h.event(`"hook_event_name": "Stop"`))
	return h
}

func (h *hookSession) event(fields string) []byte {
	return fmt.Appendf(nil, `{"session_id": %q, "cwd": %q, %s}`, hookSessionID, h.machine.Dir, fields)
}

// transcribe writes an event into the transcript, and returns the payload that the hook would get.
func (h *hookSession) transcribe(fields string) []byte {
	return fleettest.Transcribe(h.setup, h.machine.Home, h.machine.Dir, h.machine.Now, h.event(fields))
}

// turn requires one more record in the outbox, with the turn's calls.
func (h *hookSession) turn(m *meter) {
	const calls = 20
	h.machine.Hook(h.event(`"hook_event_name": "UserPromptSubmit", "prompt": "Go on"`))
	for range calls {
		h.calls++
		h.transcribe(fmt.Sprintf(`"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_use_id": "toolu_%024d",
			"tool_input": {"file_path": "tide%[1]d.py"}`, h.calls))
	}
	hook := h.machine.Hubsync("hook")
	hook.Stdin = bytes.NewReader(h.transcribe(`"hook_event_name": "Stop"`))
	m.run(hook)
	m.run(h.machine.Hubsync("finish-turns"))

	waiting, _, err := records.ReadOutbox(h.machine.Hub())
	h.Must(err)
	recorded := 0
	for _, record := range waiting {
		if gjson.GetBytes(record.Line, "tool_calls").Int() == calls {
			recorded += calls
		}
	}
	if recorded != h.calls {
		h.Fatalf("the outbox has records of %d calls, and there were %d", recorded, h.calls)
	}
}
