package clienttest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// dialogue exchanges lines of JSON with a client that keeps running.
type dialogue struct {
	t     *testing.T
	in    io.Writer
	out   *json.Decoder
	calls int
}

func newDialogue(t *testing.T, client *exec.Cmd) *dialogue {
	in, err := client.StdinPipe()
	require.NoError(t, err)
	out, err := client.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, client.Start())
	t.Cleanup(func() { _, _ = in.Close(), client.Wait() })
	return &dialogue{t: t, in: in, out: json.NewDecoder(out)}
}

func (d *dialogue) send(message object) { require.NoError(d.t, json.NewEncoder(d.in).Encode(message)) }

// await returns the next message that has this value under the key.
func (d *dialogue) await(key, value string) gjson.Result {
	for {
		var raw json.RawMessage
		require.NoError(d.t, d.out.Decode(&raw))
		if message := gjson.ParseBytes(raw); message.Get(key).String() == value {
			return message
		}
	}
}

// call makes a request of Codex's app server, as its terminal interface does.
func (d *dialogue) call(method string, params object) gjson.Result {
	d.calls++
	d.send(object{"id": d.calls, "method": method, "params": params})
	answer := d.await("id", fmt.Sprint(d.calls))
	require.Empty(d.t, answer.Get("error").Raw, method)
	return answer.Get("result")
}

func (d *dialogue) turn(thread, prompt string) (id string) {
	d.call("turn/start", object{"threadId": thread, "input": []object{{"type": "text", "text": prompt}}})
	return d.await("method", "turn/completed").Get("params.turn.id").Str
}

func codexServer(t *testing.T, m *fleettest.Machine, model *api) *dialogue {
	server := codexClient(m, model)
	server.Args[slices.Index(server.Args, "exec")] = "app-server"
	d := newDialogue(t, server)
	d.call("initialize", object{
		"clientInfo": object{"name": "test", "version": "1"}, "capabilities": object{"experimentalApi": true},
	})
	return d
}

func TestAnEditedAndRenamedCodexThreadIsShownAsCodexSendsIt(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	model := newAPI(t, map[string][]toolUse{"KEPT": nil})
	codex := codexServer(t, m, model)
	thread := codex.call("thread/start", object{"cwd": m.Dir, "historyMode": "paginated"}).Get("thread.id").Str
	codex.turn(thread, "KEPT")
	for _, prompt := range []string{"SECOND", "THIRD"} {
		codex.call("thread/revert", object{"threadId": thread, "beforeTurnId": codex.turn(thread, "DISCARDED")})
		codex.turn(thread, prompt)
	}
	codex.call("thread/name/set", object{"threadId": thread, "name": "Lighthouse"})
	codex.call("thread/archive", object{"threadId": thread})

	for _, conversation := range []string{model.seen("KEPT")[4], m.MustRun("sessions", "show", thread)} {
		require.Regexp(t, `(?s)KEPT.*SECOND.*THIRD`, conversation)
		require.NotContains(t, conversation, "DISCARDED")
	}
	found := m.MustRun("sessions", "search", "lighthouse", "--json")
	require.Equal(t, `["Lighthouse"]`, gjson.Get(found, "sessions.#.title").Raw)
}

func TestAChatThatCodexImportsFromClaudeCodeIsListedOnce(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	m.Now = time.Now().Add(time.Hour)
	model := newAPI(t, map[string][]toolUse{"GAUGE": {shell("echo 42 metres")}})
	converse(m, model, "GAUGE")
	codex := codexServer(t, m, model)
	items := codex.call("externalAgentConfig/detect", object{"includeHome": true, "cwds": []string{m.Dir}}).Get("items")
	codex.call("externalAgentConfig/import", object{"migrationItems": items.Value()})
	codex.await("method", "externalAgentConfig/import/completed")

	imported, _ := filepath.Glob(filepath.Join(m.Home, ".codex", "sessions", "*", "*", "*", "rollout-*"))
	require.Len(t, imported, 1)
	require.Equal(t, `["claude"]`, gjson.Get(m.MustRun("sessions", "list", "--json"), "sessions.#.agent").Raw)
}

// chat types each prompt into one running Claude Code, which was prepared with the prompt PROMPT.
func chat(t *testing.T, command *exec.Cmd, prompts ...string) {
	command.Args = append(slices.DeleteFunc(command.Args, func(arg string) bool { return arg == "PROMPT" }),
		"--verbose", "--input-format", "stream-json", "--output-format", "stream-json")
	claude := newDialogue(t, command)
	for _, prompt := range prompts {
		claude.send(object{"type": "user", "message": object{"role": "user", "content": prompt}})
		claude.await("type", "result")
	}
}

func TestACompactedSessionShowsEachPromptAndCallOnce(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	model := newAPI(t, map[string][]toolUse{"HARBOUR": {{"Bash", object{"command": "echo neap"}}}})
	prompts := []string{"HARBOUR when is low tide?", "and high tide?", "/compact", "and tomorrow?", "/compact", "thanks"}
	chat(t, client(m, model, "PROMPT", "Bash"), prompts...)

	file := strings.TrimSpace(m.Must(m.Command("find", m.Home, "-name", "*-*-*.jsonl", "-path", "*/projects/*")))
	require.Equal(t, 2, strings.Count(m.Read(file), `"subtype":"compact_boundary"`))
	id := gjson.Get(m.MustRun("sessions", "list", "--json"), "sessions.0.id").Str
	var typed, calls []string
	for _, entry := range gjson.Get(m.MustRun("sessions", "show", id, "--json"), "entries").Array() {
		switch kind := entry.Get("kind").Str; {
		case kind == "prompt" && !entry.Get("generated").Bool():
			typed = append(typed, entry.Get("text").Str)
		case kind == "call":
			calls = append(calls, entry.Get("summary").Str)
		}
	}
	require.Equal(t, prompts, typed)
	require.Equal(t, []string{"echo neap"}, calls)
}

func TestASessionThatEnteredAWorktreeResumesThereWithOneCopy(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	model := newAPI(t, map[string][]toolUse{"HARBOUR": {{"EnterWorktree", object{"name": "neap"}}}})
	m.Must(client(m, model, "HARBOUR when is low tide?", "EnterWorktree"))
	id := gjson.Get(m.MustRun("sessions", "list", "--json"), "sessions.0.id").Str
	copies := func() []string { return strings.Fields(m.Must(m.Command("find", m.Home, "-name", id+".jsonl"))) }
	require.Contains(t, m.Read(copies()[0]), `"type":"relocated"`)

	plan := resume(t, m, id)
	require.Equal(t, filepath.Join(m.Dir, ".claude", "worktrees", "neap"), plan.Dir)
	turn := carriers["claude"].goOn(m, model, plan.Argv, "and high tide?")
	turn.Dir = plan.Dir
	m.Must(turn)

	require.Regexp(t, `(?s)low tide\?.*high tide\?`, model.seen("HARBOUR")[2])
	require.Len(t, copies(), 1)
}

func TestAfterClearTheEarlierSessionIsFoundAndTheNewOneIsNot(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	model := newAPI(t, map[string][]toolUse{"LATER": {{"mcp__hubsync__search_sessions", object{"query": "gauge"}}}})
	m.Must(m.Command(os.Getenv("HUBSYNC_TEST_CLIENT"), "mcp", "add", "--scope", "user", "hubsync", "--", "hubsync", "mcp"))
	chat(t, client(m, model, "PROMPT", "mcp__hubsync"),
		"the gauge reads 42 metres", "/clear", "LATER what did the gauge read?")
	require.Regexp(t, `(?s)1 session in the project.*reads 42 metres`, model.seen("LATER")[1])
}

func TestCodexFindsItsOtherSessionsInAHomeThatTheServerIsNotToldOf(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	home := filepath.Join(m.Home, "moved")
	require.NoError(t, os.Mkdir(home, 0o700))
	// Codex adds nothing to the PATH if its home is in the temporary folder.
	m.Extra = []string{"CODEX_HOME=" + home, "TMPDIR=" + t.TempDir()}
	m.Must(m.Command(os.Getenv("HUBSYNC_TEST_CODEX"), "mcp", "add", "hubsync", "--", "hubsync", "mcp"))
	model := newAPI(t, map[string][]toolUse{"LATER": {{"mcp__hubsync.search_sessions", object{"query": "gauge"}}}})
	m.Must(codexClient(m, model, "the gauge reads 42 metres"))
	m.Must(codexClient(m, model, "LATER what did the gauge read?"))
	require.Regexp(t, `(?s)1 session in the project.*reads 42 metres`, model.seen("LATER")[1])
}

func TestGeminiMayAddItsSchedulingArgumentToASearch(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	joinWithEveryAgent(t, m)
	model := newAPI(t, map[string][]toolUse{
		"LATER": {{"mcp_hubsync_search_sessions", object{"query": "gauge", "wait_for_previous": true}}},
	})
	converse(m, model, "the gauge reads 42 metres")
	m.Must(geminiClient(m, model, "LATER"))
	require.Contains(t, model.seen("LATER")[1], "reads 42 metres")
}
