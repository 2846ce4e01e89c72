package hooks_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/hooks"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

// These tests also run as Windows binaries without git or a shell, so a hub is a plain folder.

// tester is what testing.T and rapid.T share.
type tester interface {
	require.TestingT
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

type object = map[string]any

// testHub is a hub with one session in it.
type testHub struct {
	t       tester
	root    string
	home    string // holds the transcripts
	now     time.Time
	session string
	options hooks.Options
	calls   atomic.Int64

	mu    sync.Mutex
	syncs []bool // whether each background push was to pull too
}

const baseConfig = "version: 1\nprimary: alpha\n"

func newHub(t tester, config string) *testHub {
	// Not TempDir, which rapid.T lacks.
	root, err := os.MkdirTemp("", "hub")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	home, err := os.MkdirTemp("", "home")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	h := &testHub{t: t, root: root, home: home, now: time.Date(2031, 3, 4, 16, 15, 0, 0, time.UTC), session: "s1"}
	h.options = hooks.Options{
		Env:            hub.Env{Hostname: "alpha", Home: home, Now: func() time.Time { return h.now }},
		Dir:            root,
		StartFinishing: h.finish,
		StartSync: func(_ *hub.Hub, pull bool) error {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.syncs = append(h.syncs, pull)
			return h.finish()
		},
	}
	h.write(hub.ConfigFile, baseConfig+config)
	return h
}

// finish stands in for the background process.
func (h *testHub) finish() error { return hooks.FinishTurns(context.Background(), h.options.Env) }

func (h *testHub) sessionsFolder() string {
	return filepath.Join(h.options.Env.DataDir(), "sessions-v1")
}

func newNexusHub(t tester) *testHub {
	h := newHub(t, "")
	h.applyPreset("nexus")
	return h
}

func (h *testHub) applyPreset(name string) {
	config, files, err := hooks.ApplyPreset(name, []byte(h.read(hub.ConfigFile)), os.DirFS(h.root))
	require.NoError(h.t, err)
	h.write(hub.ConfigFile, string(config))
	for _, file := range files {
		h.write(file.Path, string(file.Content))
	}
}

func (h *testHub) open() *hub.Hub {
	opened, err := hub.Open(h.root, h.options.Env)
	require.NoError(h.t, err)
	return opened
}

func (h *testHub) path(name string) string { return filepath.Join(h.root, filepath.FromSlash(name)) }

func (h *testHub) write(name, content string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(content), 0o644))
}

func (h *testHub) read(name string) string {
	content, err := os.ReadFile(h.path(name))
	require.NoError(h.t, err)
	return string(content)
}

// handle gives the hook raw input, and requires one JSON document or nothing back.
func (h *testHub) handle(stdin string) (gjson.Result, error) {
	output, err := hooks.Handle(context.Background(), strings.NewReader(stdin), h.options)
	require.True(h.t, output == nil || json.Valid(output), "output: %s", output)
	return gjson.ParseBytes(output), err
}

func (h *testHub) payload(event string, extra ...object) string {
	fields := object{"hook_event_name": event, "session_id": h.session, "cwd": h.root}
	for _, more := range extra {
		maps.Copy(fields, more)
	}
	encoded, err := json.Marshal(fields)
	require.NoError(h.t, err)
	return string(encoded)
}

// send delivers an event that must cause no problem. Its prompt or call also goes into the transcript.
func (h *testHub) send(event string, extra ...object) gjson.Result {
	h.t.Helper()
	payload := fleettest.Transcribe(h.t, h.home, h.root, h.now, []byte(h.payload(event, extra...)))
	reply, err := h.handle(string(payload))
	require.NoError(h.t, err)
	return reply
}

func (h *testHub) call(tool string, input object) object {
	return object{
		"tool_name":   tool,
		"tool_input":  input,
		"tool_use_id": "toolu_" + strings.Repeat("1", int(h.calls.Add(1)%100)),
	}
}

// use reports a successful call, and returns what the model is told.
func (h *testHub) use(tool, file string, extra ...object) string {
	h.t.Helper()
	return contextOf(h.send("PostToolUse", append(extra, h.call(tool, object{"file_path": h.path(file)}))...))
}

func (h *testHub) run(command string) {
	h.send("PostToolUse", h.call("Bash", object{"command": command}))
}

func (h *testHub) runFailing(command, output string) {
	h.send("PostToolUseFailure", h.call("Bash", object{"command": command}), object{"error": "Exit code 1\n" + output})
}

func (h *testHub) say(prompt string, extra ...object) {
	h.send("UserPromptSubmit", append(extra, object{"prompt": prompt})...)
}

// stop ends the turn and returns its record.
func (h *testHub) stop() records.Turn {
	h.send("Stop")
	turns := h.turns()
	return turns[len(turns)-1]
}

func contextOf(reply gjson.Result) string {
	return reply.Get("hookSpecificOutput.additionalContext").Str
}

func (h *testHub) turns() []records.Turn { return recordsIn[records.Turn](h, hub.SignalsDir) }
func (h *testHub) log() []object         { return recordsIn[object](h, hub.SessionsDir+"/log") }
func (h *testHub) corrections() []records.Correction {
	return recordsIn[records.Correction](h, hub.CorrectionsDir)
}

// recordsIn requires every line of the folder's files to be one whole record.
func recordsIn[T any](h *testHub, folder string) (all []T) {
	entries, _ := os.ReadDir(h.path(folder))
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		for line := range strings.Lines(h.read(folder + "/" + entry.Name())) {
			var record T
			require.NoError(h.t, json.Unmarshal([]byte(line), &record), line)
			all = append(all, record)
		}
	}
	return all
}

func inParallel(n int, do func()) {
	var group sync.WaitGroup
	for range n {
		group.Go(do)
	}
	group.Wait()
}
