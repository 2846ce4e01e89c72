package clienttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"

	"hubsync/internal/dev/fleettest"
)

func shell(command string) toolUse { return toolUse{"Bash", object{"command": command}} }

// joinWithEveryAgent joins a machine that has Codex and Gemini, and trusts the hooks in Codex.
func joinWithEveryAgent(t *testing.T, m *fleettest.Machine, args ...string) {
	// The clients date their transcripts by the real clock.
	m.Now = time.Now().Add(time.Hour)
	for _, folder := range []string{".codex", ".gemini"} {
		require.NoError(t, os.MkdirAll(filepath.Join(m.Home, folder), 0o700))
	}
	said := m.MustRun(append([]string{"join", "--no-schedule"}, args...)...)
	require.Contains(t, said, "Codex skips hubsync's hooks until you trust them")
	require.Contains(t, said, "only in folders that you trust")
	trustCodexHooks(t, m)
	require.NotContains(t, m.MustRun("doctor"), "Codex skips")
}

func TestCodexAndGeminiSearchPastSessionsWhereverTheirFoldersAre(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	m.Extra = []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(m.Home, "moved")}
	joinWithEveryAgent(t, m)
	query := object{"query": "tide gauge"}
	model := newAPI(t, map[string][]toolUse{
		"FIRST":  {shell("echo the tide gauge reads $((6 * 7)) metres")},
		"CODEX":  {{"mcp__hubsync.search_sessions", query}},
		"GEMINI": {{"mcp_hubsync_search_sessions", query}},
	})
	converse(m, model, "FIRST")
	m.Must(codexClient(m, model, "CODEX"))
	m.Must(geminiClient(m, model, "GEMINI"))
	require.Contains(t, model.seen("CODEX")[1], "reads 42 metres")
	require.Contains(t, model.seen("GEMINI")[1], "reads 42 metres")
}

func TestCodexStillTrustsTheUsersOwnHooksAfterUninstall(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	joinWithEveryAgent(t, m)
	file := filepath.Join(m.Home, ".codex", "hooks.json")
	added, err := sjson.SetRaw(m.Read(file), "hooks.Stop.-1", `{"hooks": [{"type": "command", "command": "true"}]}`)
	require.NoError(t, err)
	m.Write(file, added)
	trustCodexHooks(t, m)

	m.MustRun("uninstall")
	left := codexHooks(t, m)
	require.Len(t, left, 1)
	require.Equal(t, "trusted", left[0].Get("trustStatus").Str)
}

func TestGeminiWorksOnWhenHubsyncIsGone(t *testing.T) {
	m := newFleet(t, "desk").Machine("desk")
	joinWithEveryAgent(t, m)
	file := filepath.Join(m.Home, ".gemini", "settings.json")
	m.Write(file, strings.ReplaceAll(m.Read(file), "hubsync hook", "hubsync-not-installed hook"))
	model := newAPI(t, map[string][]toolUse{"WORK": {shell("echo $((6 * 7)) metres")}})
	m.Must(geminiClient(m, model, "WORK"))
	require.Contains(t, model.seen("WORK")[1], "42 metres")
}
