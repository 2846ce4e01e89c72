package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/hooks"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/transcript"
)

const (
	noPytest = "bash: line 1: pytest-nine: command not found"
	reminder = "hubsync has seen this failure before."
)

// learn has an earlier session fail once and recover.
func (h *testHub) learn() {
	own := h.session
	h.session = "earlier"
	h.say("Test it")
	h.runFailing("pytest-nine", noPytest)
	h.run("uv run pytest-nine")
	h.send("Stop")
	h.session = own
}

// addLesson does what `hubsync lesson add` does in the session's folder.
func (h *testHub) addLesson(t *testing.T, draft lesson.Draft) {
	opened := h.open()
	here := project.NewGate(h.options.Env, opened).Place(project.Session{Dir: h.options.Dir})
	_, err := lesson.Open(h.options.Env, opened).Add(t.Context(), here, draft)
	require.NoError(t, err)
}

func (h *testHub) failAgain(extra ...object) string {
	call := h.call("Bash", object{"command": "pytest-nine -x"})
	extra = append(extra, call, object{"error": "Exit code 127\n" + noPytest})
	return contextOf(h.send("PostToolUseFailure", extra...))
}

func TestSessionsAndSubagentsAreToldTheWrittenLessonsFirst(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	h.addLesson(t, lesson.Draft{Text: "Mind the tide."})
	for _, reply := range []gjson.Result{
		h.send("SessionStart"), h.send("SubagentStart", object{"agent_id": "a1"}),
		h.send("SessionStart", object{"source": "compact"}),
	} {
		require.Regexp(t, "(?s)Mind the tide.*uv run", contextOf(reply))
	}
}

func TestWhatArrivesAfterTheStartGoesWithTheNextPromptOnce(t *testing.T) {
	h := newHub(t, "")
	h.addLesson(t, lesson.Draft{Text: "Mind the tide."})
	require.Empty(t, h.startMessage())
	require.False(t, h.send("UserPromptSubmit").Exists())

	h.learn()
	reply := h.send("UserPromptSubmit")
	require.Contains(t, contextOf(reply), "uv run")
	require.NotRegexp(t, "tide|new lesson", contextOf(reply))
	require.Regexp(t, "^hubsync: new lesson: [^\n]*uv run[^\n]*$", reply.Get("systemMessage").Str)
	require.False(t, h.send("UserPromptSubmit").Exists())

	h.session = "s2"
	require.Empty(t, h.startMessage(), "a lesson is new once")
}

func TestEachAgentAndSubagentIsRemindedOnce(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	other := h.call("Bash", object{"command": "ruff-nine"})
	require.False(t, h.send("PostToolUseFailure", other, object{"error": "bash: ruff-nine: command not found"}).Exists())
	for _, agent := range []string{"", "a1", "a2"} {
		require.Regexp(t, "^"+reminder+".*uv run", h.failAgain(object{"agent_id": agent}))
		require.Empty(t, h.failAgain(object{"agent_id": agent}))
	}

	h.session = "s2"
	piped := h.call("Bash", object{"command": "pytest-nine 2>&1 | tail"})
	piped["tool_response"] = object{"stdout": noPytest}
	require.Contains(t, contextOf(h.send("PostToolUse", piped)), "uv run")
}

func TestGeminisSubagentsAreBriefedAndRemindedThoughNoEventMarksThem(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	h.options.Agent = transcript.Gemini
	fail := func() gjson.Result {
		output := "<untrusted_context>\nOutput: " + noPytest + "\nExit Code: 127\n</untrusted_context>"
		return h.send("AfterTool", h.call("run_shell_command", object{"command": "pytest-nine"}),
			object{"tool_response": object{"llmContent": output}})
	}
	require.Equal(t, "AfterTool", fail().Get("hookSpecificOutput.hookEventName").Str)
	for range 2 {
		call := h.call("invoke_agent", object{"agent_name": "generalist", "prompt": "Help."})
		input := h.send("BeforeTool", call).Get("hookSpecificOutput.tool_input")
		require.Equal(t, "generalist", input.Get("agent_name").Str)
		require.Regexp(t, "(?s)^Help.*uv run", input.Get("prompt").Str)
		require.Contains(t, contextOf(fail()), "uv run")
		h.send("AfterTool", call)
		require.False(t, fail().Exists())
	}
	h.send("AfterAgent")
	require.Len(t, h.turns(), 2)
}

func TestCodexIsRemindedIfItsTranscriptShowsThatTheCommandFailed(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	h.options.Agent = transcript.Codex
	const row = `{"payload": {"item": {"id": "%s", "aggregated_output": %q, "exit_code": %d}}}` + "\n"
	long := strings.Repeat("x", 100_000)
	h.write("rollout-1.jsonl",
		fmt.Sprintf(row, "c1", "", 0)+fmt.Sprintf(row, "c2", long, 127)+fmt.Sprintf(row, "c3", "c2", 0))
	after := func(id string) string {
		return contextOf(h.send("PostToolUse", h.call("Bash", object{"command": "pytest-nine"}),
			object{"tool_use_id": id, "tool_response": noPytest, "transcript_path": h.path("rollout-1.jsonl")}))
	}
	require.Empty(t, after("c1"))
	require.Contains(t, after("c2"), "uv run")
}

func TestCopilotIsRecognisedInClaudeCodesEntry(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	result := object{"text_result_for_llm": noPytest + "\n<shellId: 1 completed with exit code 127>"}
	reply := h.send("PostToolUse", h.call("Bash", object{"command": "pytest-nine"}),
		object{"timestamp": h.now, "transcript_path": nil, "tool_result": result})
	require.Contains(t, reply.Get("additionalContext").Str, "uv run")
}

func TestCodexWithAnImportedEntryBesideItsOwnIsHeardOnce(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.learn()
	rollout := object{"transcript_path": h.path("rollout-1.jsonl")}
	both := func(event string, fields ...object) (told string) {
		for _, h.options.Agent = range []*transcript.Agent{transcript.Claude, transcript.Codex} {
			told += contextOf(h.send(event, append(fields, rollout)...))
		}
		return told
	}
	require.Equal(t, 1, strings.Count(both("SessionStart"), "uv run"))
	require.Equal(t, 1, strings.Count(both("SubagentStart", object{"agent_id": "a1"}), "uv run"))
	require.False(t, h.send("PreToolUse", rollout, h.call("Agent", object{"subagent_type": "reviewer"})).Exists())
	both("Stop", object{"turn_id": "1"})
	both("Stop", object{"turn_id": "2"})
	require.Len(t, h.turns(), 3)
}

func TestAForbiddenCommandIsRefusedInEachAgentsOwnWordsAndNoOtherIsAnswered(t *testing.T) {
	const specific = `{"hookSpecificOutput": {"hookEventName": "PreToolUse",
		"permissionDecision": "deny", "permissionDecisionReason": "Use pnpm."}}`
	h := newHub(t, "")
	h.addLesson(t, lesson.Draft{Text: "Use pnpm.", Forbid: "npm install"})
	for _, local := range []string{"", "hooks: {paused: true}", "archive: {exclude: ['**']}"} {
		h.write(hub.LocalConfigFile, local)
		for _, asked := range []struct {
			agent               *transcript.Agent
			event, tool, answer string
		}{
			{transcript.Claude, "PreToolUse", "Bash", specific},
			{transcript.Codex, "PreToolUse", "Bash", specific},
			{transcript.Gemini, "BeforeTool", "run_shell_command", `{"decision": "deny", "reason": "Use pnpm."}`},
		} {
			h.options.Agent = asked.agent
			reply := h.send(asked.event, h.call(asked.tool, object{"command": "cd web && npm install"}))
			require.JSONEq(t, asked.answer, reply.Raw)
			require.False(t, h.send(asked.event, h.call(asked.tool, object{"command": "pnpm install"})).Exists())
		}
	}
}

func TestTheUserIsToldWhenNoEntryCanRefuseACommand(t *testing.T) {
	t.Setenv("PATH", "")
	h := newHub(t, "")
	h.addLesson(t, lesson.Draft{Text: "Use pnpm.", Forbid: "npm install"})
	require.Contains(t, hooks.Unguarded(h.options.Env, h.root)[0].Message, "Claude Code refuses no command yet")

	current := register(t, "", hub.Config{})
	h.write(hub.SettingsFile, strings.Replace(current, "Task|Bash|PowerShell", "Task", 1))
	require.Contains(t, h.startMessage(), "Forbidden commands are not refused")
	h.write(hub.SettingsFile, current)
	require.Empty(t, h.startMessage())
	require.Empty(t, hooks.Unguarded(h.options.Env, h.root))
}
