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
	h.use("Read", "a.md", object{"tool_response": object{"content": strings.Repeat("}\n", 2<<20)}})
	require.Equal(t, 1, h.stop().ToolCalls)
	require.Less(t, len(h.read(signalsFile)), 300)
}

func TestAnEventPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	_, err := newHub(t, "").handle(`{"prompt": "` + strings.Repeat("x", 64<<20) + `"}`)
	require.ErrorContains(t, err, "at most 64 MB")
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
	_, err := h.handle(h.payload("Stop"))
	require.ErrorContains(t, err, "turns wait to be recorded")
	reply, _ := h.handle(h.payload("SessionStart"))
	require.Contains(t, reply.Get("systemMessage").Str, "turns wait to be recorded")

	reply, err = h.handle(h.payload("PreToolUse", h.call("Agent", object{"subagent_type": "reviewer", "prompt": "Go."})))
	require.Error(t, err)
	require.Contains(t, promptOf(reply), checklist)

	require.NoError(t, os.Remove(h.path(hub.StateDir)))
	require.NoError(t, h.finish())
	require.Len(t, h.turns(), 1, "the turn has waited")
}

func TestADataFolderThatCannotBeWrittenIsToldAtTheStart(t *testing.T) {
	h := newHub(t, "")
	require.NoError(t, os.MkdirAll(filepath.Dir(h.sessionsFolder()), 0o755))
	require.NoError(t, os.WriteFile(h.sessionsFolder(), nil, 0o644))
	reply, _ := h.handle(h.payload("SessionStart"))
	require.Contains(t, reply.Get("systemMessage").Str, "this session cannot be recorded")
}

func TestDamagedSessionStateDoublesNothing(t *testing.T) {
	h := newHub(t, "")
	h.say("One")
	h.use("Read", "a.md")
	h.stop()
	states, err := filepath.Glob(filepath.Join(h.sessionsFolder(), "*.[jp]*"))
	require.NoError(t, err)
	require.Len(t, states, 2)
	for _, state := range states {
		require.NoError(t, os.WriteFile(state, []byte(strings.Repeat("\x00", 5000)), 0o644))
	}
	h.say("Two")
	h.use("Read", "b.md")
	require.Equal(t, 1, h.stop().ToolCalls)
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
