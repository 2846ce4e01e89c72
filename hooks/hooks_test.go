package hooks_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks"
	"hubsync/internal/hub"
)

func TestBrokenInputIsAnsweredWithNothing(t *testing.T) {
	h := newHub(t, "")
	for _, stdin := range []string{
		"", "\n", "null", "[1]", `"Stop"`, `{"hook_event_name": "Stop"`, "\x00\xff", strings.Repeat("[", 1<<20),
		`{}`, `{"hook_event_name": 7}`, `{"hook_event_name": "Unheard"}`,
	} {
		reply, _ := h.handle(stdin)
		require.False(t, reply.Exists())
	}
	require.NoDirExists(t, h.path(hub.StateDir))
}

func TestAnEventIsHandledThoughStdinStaysOpen(t *testing.T) {
	h := newHub(t, "")
	silent, writer := io.Pipe()
	defer writer.Close()
	_, err := hooks.Handle(context.Background(), io.MultiReader(strings.NewReader("\ufeff"+h.payload("Stop")), silent),
		h.options)
	require.NoError(t, err)
	require.Len(t, h.turns(), 1)
}

func TestASilentStdinIsGivenUp(t *testing.T) {
	t.Parallel()
	silent, writer := io.Pipe()
	defer writer.Close()
	output, err := hooks.Handle(context.Background(), silent, newHub(t, "").options)
	require.ErrorContains(t, err, "no whole event")
	require.Empty(t, output)
}

func TestAHugeResponseLeavesASmallRecord(t *testing.T) {
	t.Parallel()
	h := newHub(t, "")
	h.use("Read", "a.md", object{"tool_response": object{"content": strings.Repeat("}\n", 10<<20)}})
	require.Less(t, len(h.read(hub.SessionsDir+"/session_20310304_alpha.jsonl")), 300)
}

func TestAnOverlongTextIsCutBetweenEscapesAndNeverHandedBack(t *testing.T) {
	t.Parallel()
	h := newHub(t, reviewerConfig)
	h.write(checklistFile, checklist)
	// The limit falls inside \u0001, and escaped quotes and backslashes follow it.
	text := strings.Repeat("x", 4<<20-3) + "\x01\"\\"
	h.send("PostToolUse", h.call("Write", object{"content": text, "file_path": "a.md"}))
	require.Equal(t, []string{"a.md"}, h.stop().Edited)
	require.Contains(t, denialOf(h.delegate("reviewer", text)), "its prompt is over the limit of 4 MB")
}

func TestAPanicIsReportedAndLogged(t *testing.T) {
	h := newHub(t, "")
	h.options.StartSync = func(*hub.Hub, bool) error { panic("boom") }
	_, err := h.handle(h.payload("SessionEnd"))
	require.ErrorContains(t, err, "internal error: boom")
	require.Equal(t, "internal error: boom", h.log()[0]["message"])
}

func TestAnUnwritableHubIsToldAtTheStartAndStillGivesSkills(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.write(checklistFile, checklist)
	h.write(hub.StateDir, "a file where the folder belongs")
	reply, _ := h.handle(h.payload("SessionStart"))
	require.Contains(t, reply.Get("systemMessage").Str, "this session cannot be recorded")

	reply, err := h.handle(h.payload("PreToolUse", h.call("Agent", object{"subagent_type": "reviewer", "prompt": "Go."})))
	require.Error(t, err)
	require.Contains(t, promptOf(reply), checklist)
}

func TestDamagedSessionStateCostsOnlyThatTurnsSummary(t *testing.T) {
	h := newHub(t, "")
	h.use("Read", "a.md")
	states, err := filepath.Glob(h.open().Private("sessions-v1", "*.json"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(states[0], []byte(strings.Repeat("\x00", 5000)), 0o644))
	h.use("Read", "b.md")
	require.Equal(t, 1, h.stop().ToolCalls)
	require.Len(t, h.trace(), 2)
}

func TestABrokenConfigStillRecords(t *testing.T) {
	h := newHub(t, "hooks: [")
	require.Contains(t, h.send("SessionStart").Get("systemMessage").Str, hub.ConfigFile)
	h.use("Read", "a.md")
	require.Equal(t, 1, h.stop().ToolCalls)
}

func TestHubsyncsOwnSessionGetsSkillsAndRecordsNothing(t *testing.T) {
	h := newHub(t, reviewerConfig+"lessons: {tips: [{flag: a, tool: Read, text: Hello.}]}\n")
	h.write(checklistFile, checklist)
	h.options.AgentStep = true
	h.send("SessionStart")
	require.Empty(t, h.use("Read", "a.md"))
	require.Contains(t, promptOf(h.delegate("reviewer", "Go.")), checklist)
	h.send("Stop")
	h.send("SessionEnd")
	require.NoDirExists(t, h.path(hub.SessionsDir))
	require.Empty(t, h.turns())
	require.Empty(t, h.syncs)
}

func FuzzAnyEventGetsJSONOrNothing(f *testing.F) {
	f.Add(
		`{"hook_event_name":"PostToolUse","tool_name":"Edit",
		"tool_input":{"file_path":"C:\\02-builds\\04-steps.md","edits":[{}]}}`)
	f.Add(
		`{"hook_event_name":"PostToolBatch",
		"tool_calls":[{"tool_name":"Bash","tool_input":{"command":"pytest"},"tool_response":"Exit code 1"},3]}`)
	f.Add(`{"hook_event_name":"PreToolUse","tool_name":"Agent","tool_input":{"prompt":"[Insert full content of x here]"}}`)
	f.Add(`{"hook_event_name":"UserPromptExpansion","command_name":"a:../b","prompt":[]}`)
	f.Fuzz(func(t *testing.T, stdin string) {
		h := newHub(t, reviewerConfig+"lessons: {tips: [{flag: a, path: 'a/**/SKILL.md', adds: x, text: Hello.}]}\n")
		if reply, err := h.handle(stdin); err != nil {
			require.NotContains(t, err.Error(), "internal error")
		} else {
			require.NotContains(t, denialOf(reply), "internal error")
		}
	})
}
