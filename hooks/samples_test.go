package hooks_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/internal/session/transcript"
)

const capturedFolder = "../../shared/samples/claude-code"

// captured returns payloads that the real client sent. They are not part of this repository.
func captured(t *testing.T, pattern string) (payloads []string) {
	files, _ := filepath.Glob(filepath.Join(capturedFolder, pattern))
	if len(files) == 0 {
		t.Skip("there are no captured payloads in ../shared/samples")
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		if filepath.Ext(file) == ".jsonl" {
			return strings.Split(strings.TrimSpace(string(content)), "\n")
		}
		payloads = append(payloads, string(content))
	}
	return payloads
}

func TestEveryCapturedEventIsHandled(t *testing.T) {
	h := newNexusHub(t)
	for _, payload := range captured(t, "events/*.json") {
		reply, err := h.handle(payload)
		require.NoError(t, err, payload)
		require.False(t, reply.Exists(), payload)
	}
}

// replay plays a captured session, and lets each of its transcripts grow as far as it had at each turn's end.
func (h *testHub) replay(name string) {
	t := h.t.(*testing.T)
	for _, payload := range captured(t, "sequences/"+name+".jsonl") {
		event := gjson.Parse(payload)
		id := event.Get("session_id").Str
		source, target := filepath.Join(capturedFolder, "transcripts", name, id), filepath.Join(h.home, id)
		if event.Get("hook_event_name").Str == "Stop" {
			rows, err := os.ReadFile(source + ".jsonl")
			require.NoError(t, err)
			had, _ := os.ReadFile(target + ".jsonl")
			summary := len(had) + bytes.Index(rows[len(had):], []byte(`"stop_hook_summary"`))
			require.NoError(t, os.WriteFile(target+".jsonl", rows[:summary+bytes.IndexByte(rows[summary:], '\n')+1], 0o600))
			_ = os.CopyFS(target, os.DirFS(source)) // only some sessions have subagents
		}
		payload, err := sjson.Set(payload, "transcript_path", target+".jsonl")
		require.NoError(t, err)
		_, err = h.handle(payload)
		require.NoError(t, err)
	}
}

func TestCapturedSessionsGiveTheirTurns(t *testing.T) {
	for name, want := range map[string][]string{
		"basic": {"WRK-101 calls=9 failures=3 edited=[notes.md todo.md]"},
		"clear-slash-compact": {"calls=0", "calls=1 skills=[checklist]", "cleared WRK-7 calls=0 skills=[review]",
			"WRK-7 calls=0 skills=[checklist]", "WRK-7 calls=2"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, "")
			h.replay(name)
			require.Equal(t, want, h.summaries())
		})
	}
}

func TestCapturedSessionsWithoutTheirTranscriptsGiveTurnsWithoutSteps(t *testing.T) {
	for name, want := range map[string][]string{
		"background-agent": {"calls=0", "calls=0"},
		"plan-mode":        {"plan calls=0", "plan calls=0", "calls=0"},
	} {
		h := newHub(t, "")
		for _, payload := range captured(t, "sequences/"+name+".jsonl") {
			_, err := h.handle(payload)
			require.NoError(t, err)
		}
		require.Equal(t, want, h.summaries(), name)
	}
}

func (h *testHub) summaries() (lines []string) {
	for _, turn := range h.turns() {
		line := fmt.Sprintf("cleared=%t plan=%t %s calls=%d failures=%d edited=%v skills=%v",
			turn.Cleared, turn.PlanMode, turn.WRK, turn.ToolCalls, turn.Failures, turn.Edited, turn.Skills)
		line = strings.NewReplacer("=true", "", "cleared=false", "", "plan=false", "", "failures=0", "", "edited=[]", "",
			"skills=[]", "").Replace(line)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestCapturedSessionsOfOtherAgentsGiveTheirTurns(t *testing.T) {
	for _, session := range []struct {
		agent            *transcript.Agent // that the hook's command names
		events, sessions string
		want             string
	}{
		{transcript.Claude, "codex/hooks/script-mode-and-subagent", "codex/transcripts/hooks", "calls=15 failures=4"},
		{transcript.Codex, "codex/hooks/direct-tools", "codex/transcripts/hooks", "calls=11 failures=2"},
		{
			transcript.Gemini, "gemini/hooks/permissions-and-subagent", "gemini/transcripts/subagent-and-mcp",
			"calls=9 failures=1",
		},
		{transcript.Claude, "copilot/hooks/shell", "copilot/transcripts/shell", "calls=4 failures=2"},
	} {
		h := newHub(t, "")
		h.options.Agent = session.agent
		sessions, err := filepath.Abs(filepath.Join(capturedFolder, "../agents", session.sessions))
		require.NoError(t, err)
		name, _, _ := strings.Cut(session.events, "/")
		for _, payload := range captured(t, "../agents/"+session.events+".jsonl") {
			_, err := h.handle(strings.ReplaceAll(payload, "/home/dev/."+name, filepath.ToSlash(sessions)))
			require.NoError(t, err)
		}
		assert.Equal(t, []string{session.want}, h.summaries(), session.events)
	}
}
