package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hubsync/hooks"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// home is a user's home folder, on a machine that has no agent on its PATH.
type home struct {
	t   *testing.T
	env hub.Env
}

func newHome(t *testing.T, files map[string]string) home {
	t.Setenv("PATH", "")
	h := home{t, hub.Env{Home: t.TempDir()}}
	for name, content := range files {
		h.write(name, content)
	}
	return h
}

func (h home) path(name string) string { return filepath.Join(h.env.Home, filepath.FromSlash(name)) }

func (h home) write(name, content string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(content), 0o600))
}

func (h home) read(name string) string {
	content, err := os.ReadFile(h.path(name))
	require.NoError(h.t, err)
	return string(content)
}

func (h home) integrations() []hooks.Integration {
	return slices.Concat(hooks.UserHooks(h.env), hooks.UserServers(h.env))
}

func (h home) install() {
	for _, integration := range h.integrations() {
		require.NoError(h.t, integration.Install(h.t.Context()))
		problems, err := integration.Check()
		require.NoError(h.t, err)
		require.Empty(h.t, problems)
	}
}

func (h home) uninstall() (all []hint.Notice) {
	for _, integration := range h.integrations() {
		_, notices, err := integration.Uninstall(h.t.Context())
		require.NoError(h.t, err)
		all = append(all, notices...)
	}
	return all
}

const (
	codexHooks  = ".codex/hooks.json"
	codexConfig = ".codex/config.toml"
	bell        = `{"hooks": [{"type": "command", "command": "bell"}]}`
)

func TestEveryAgentsEntriesComeAndGoWithoutTouchingOtherSettings(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain":      func(s string) string { return s },
		"windows":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"no newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		mine := map[string]string{
			".claude/settings.json": save("{\n\t\"model\": \"x\",\n\t\"hooks\": {\n\t\t\"Stop\": [" + bell + "]\n\t}\n}\n"),
			".claude.json":          save("{\"numStartups\": 7}\n"),
			codexHooks:              save("{\"hooks\": {\"Stop\": [" + bell + "]}}\n"),
			codexConfig:             save("model = 'x' # mine\n\n[mcp_servers.other]\ncommand = 'y'\n# The end.\n"),
			".gemini/settings.json": save("{\n  // Mine.\n  \"mcpServers\": { /* none yet */ },\n  \"ui\": {} // plain\n}\n"),
		}
		h := newHome(t, mine)
		require.Len(t, h.integrations(), 6)
		for _, integration := range h.integrations() {
			problems, err := integration.Check()
			require.NoError(t, err)
			require.NotEmpty(t, problems)
		}
		h.install()
		require.Empty(t, h.uninstall())
		for file, content := range mine {
			require.Equal(t, content, h.read(file), name)
		}
	}
}

func TestAnAgentThatIsNotInstalledGetsNoFolder(t *testing.T) {
	h := newHome(t, nil)
	h.env.Variables = map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}
	h.install()
	left, err := os.ReadDir(h.env.Home)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestGeminisTimeoutIsInMilliseconds(t *testing.T) {
	h := newHome(t, map[string]string{".gemini/settings.json": ""})
	h.install()
	require.EqualValues(t, 30_000, gjson.Get(h.read(".gemini/settings.json"), "hooks.BeforeTool.0.hooks.0.timeout").Int())
}

func TestNoHookOfCodexEverMoves(t *testing.T) {
	const imported = `{"matcher": "Agent", "hooks": [{"type": "command", "command": "hubsync hook"}]}`
	h := newHome(t, map[string]string{codexHooks: `{"hooks": {"PreToolUse": [` + imported + `]}}`})
	commands := func() string { return gjson.Get(h.read(codexHooks), "hooks.PreToolUse.#.hooks.#.command").Raw }
	add := func(key, value string) {
		edited, err := sjson.SetRaw(h.read(codexHooks), key, value)
		require.NoError(t, err)
		h.write(codexHooks, edited)
	}
	h.install()
	add("hooks.PreToolUse.-1", bell)
	h.install()
	require.Equal(t, `[["hubsync hook"],["hubsync hook --agent codex"],["bell"]]`, commands())
	require.Empty(t, h.uninstall())
	require.Equal(t, `[[],[],["bell"]]`, commands())

	h.install()
	add("hooks.Stop.0.hooks.-1", `{"type": "command", "command": "bell"}`)
	require.Contains(t, h.uninstall()[0].Message, "Codex no longer trusts them")
}

func TestTheUserIsToldUntilCodexTrustsEveryHook(t *testing.T) {
	h := newHome(t, map[string]string{codexHooks: `{"hooks": {"Stop": [` + bell + `]}}`})
	h.install()
	for _, position := range []string{
		"stop:0", "session_start:0", "user_prompt_submit:0", "pre_tool_use:0", "permission_request:0", "post_tool_use:0",
		"subagent_start:0", "session_end:0", "stop:1",
	} {
		require.Contains(t, hooks.UserHooks(h.env)[1].Trust()[0].Next, "/hooks")
		h.write(codexConfig, h.read(codexConfig)+
			fmt.Sprintf("\n[hooks.state.'%s:%s:0']\ntrusted_hash = 'sha256:00'\n", h.path(codexHooks), position))
	}
	require.Empty(t, hooks.UserHooks(h.env)[1].Trust())

	h.uninstall()
	require.NotContains(t, h.read(codexConfig), "mcp")
	require.Equal(t, 9, strings.Count(h.read(codexConfig), "trusted_hash"))
}

func TestBrokenSettingsOfAnyAgentAreNamedAndLeftAlone(t *testing.T) {
	for _, broken := range []struct{ file, content, cause string }{
		{".claude/settings.json", "{\n// mine\n}", "line 2: not valid JSON"},
		{".gemini/settings.json", "{\n\"a\": }", "line 2: not valid JSON"},
		{codexConfig, "a = 1\nb = \n", "line 2: not valid TOML"},
		{codexConfig, "mcp_servers = {a = {command = 'b'}}\n", "mcp_servers is written in a way"},
	} {
		h := newHome(t, map[string]string{broken.file: broken.content})
		at := slices.IndexFunc(h.integrations(), func(i hooks.Integration) bool { return i.File == h.path(broken.file) })
		require.ErrorContains(t, h.integrations()[at].Install(t.Context()), h.path(broken.file)+": "+broken.cause)
		require.Equal(t, broken.content, h.read(broken.file))
	}
}
