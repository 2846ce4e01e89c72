package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/session/transcript"
)

const noPytest = "bash: line 1: pytest: command not found"

func TestGeminiIsRemindedUnderItsOwnNames(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	h.options.Agent = transcript.Gemini
	output := "<untrusted_context>\nOutput: " + noPytest + "\nExit Code: 127\n</untrusted_context>"
	reply := h.send("AfterTool", h.call("run_shell_command", object{"command": "pytest"}),
		object{"tool_response": object{"llmContent": output}})
	require.Equal(t, "AfterTool", reply.Get("hookSpecificOutput.hookEventName").Str)
	require.Contains(t, contextOf(reply), "uv run")
	h.send("AfterAgent")
	require.Len(t, h.turns(), 1)
}

func TestCopilotIsRecognisedInClaudeCodesEntry(t *testing.T) {
	h := newHub(t, "")
	h.learn()
	result := object{"text_result_for_llm": noPytest + "\n<shellId: 1 completed with exit code 127>"}
	reply := h.send("PostToolUse", h.call("Bash", object{"command": "pytest"}),
		object{"timestamp": h.now, "transcript_path": nil, "tool_result": result})
	require.Contains(t, reply.Get("additionalContext").Str, "uv run")
}

func TestCodexWithAnImportedEntryBesideItsOwnIsHeardOnce(t *testing.T) {
	h := newHub(t, reviewerConfig)
	h.learn()
	rollout := object{"transcript_path": h.path("rollout-1.jsonl")}
	both := func(event string, fields ...object) (told string) {
		for _, h.options.Agent = range []*transcript.Agent{transcript.Claude, transcript.Codex} {
			told += h.send(event, append(fields, rollout)...).Raw
		}
		return told
	}
	require.Regexp(t, `^[^\n]*uv run[^\n]*\n?$`, both("SessionStart"))
	require.Empty(t, both("PreToolUse", h.call("Agent", object{"subagent_type": "reviewer"})))
	both("Stop", object{"turn_id": "1"})
	both("Stop", object{"turn_id": "2"})
	require.Len(t, h.turns(), 2)
}
