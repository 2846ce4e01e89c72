package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// captured returns payloads that the real client sent. They are not part of this repository.
func captured(t *testing.T, pattern string) (payloads []string) {
	files, _ := filepath.Glob(filepath.Join("../../shared/samples/claude-code", pattern))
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

func TestCapturedSessionsGiveTheirTurns(t *testing.T) {
	for name, want := range map[string][]string{
		"basic":            {"WRK-101 calls=9 failures=3 edited=[notes.md todo.md]"},
		"background-agent": {"calls=1", "calls=0"},
		"plan-mode":        {"plan calls=3", "plan calls=0", "calls=0"},
		"clear-slash-compact": {"calls=0", "calls=1 skills=[checklist]", "cleared WRK-7 calls=0 skills=[review]",
			"WRK-7 calls=0 skills=[checklist]", "WRK-7 calls=2"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, "")
			for _, payload := range captured(t, "sequences/"+name+".jsonl") {
				_, err := h.handle(payload)
				require.NoError(t, err)
			}
			var got []string
			for _, turn := range h.turns() {
				line := fmt.Sprintf("cleared=%t plan=%t %s calls=%d failures=%d edited=%v skills=%v",
					turn.Cleared, turn.PlanMode, turn.WRK, turn.ToolCalls, turn.Failures, turn.Edited, turn.Skills)
				line = strings.NewReplacer("=true", "", "cleared=false", "", "plan=false", "", "failures=0", "", "edited=[]", "",
					"skills=[]", "").Replace(line)
				got = append(got, strings.Join(strings.Fields(line), " "))
			}
			require.Equal(t, want, got)
		})
	}
}
