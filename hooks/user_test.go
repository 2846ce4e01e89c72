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
	// These are the digests that Codex 0.177 gives the entries. The first is that of the user's own hook.
	for _, trusted := range [][2]string{
		{"stop:0", "00"},
		{"session_start:0", "4e396ce5b7d60a6b7fa1c24c2e9f0a5855ce8e7a34f681d381fceba09d8a6dd2"},
		{"user_prompt_submit:0", "47b763bf1b527a470770a9ec7add50e9a4c378f3bde98cbd8a17a36c326e0bb2"},
		{"pre_tool_use:0", "5302aebba1cbc3d37ce7e7440254e05b63a6c0a8650ce9b30f2cf0220d8092c2"},
		{"permission_request:0", "40a65f52f45c0c5bbde8f0782eef53e718d2fc5e3f5e6f7515ff842ca84c678b"},
		{"post_tool_use:0", "cb26b32d8bbcabcfedad5c449b4ccb687f172565579daa4544d2fa605dcdca9a"},
		{"subagent_start:0", "6dc953d46bb78a405d997cab665cbef403aca86ec218effeb080f795b4d855a4"},
		{"session_end:0", "734eb2a2b51865bda4ee25ed637e13d1ba12c3a8224bb1574c709bd103cf2744"},
		{"stop:1", "cf7e5b5c8963252c7838b8197f54174209bd3b0c4bb24a1b699e8a1dd54b4756"},
	} {
		require.Contains(t, hooks.UserHooks(h.env)[1].Trust()[0].Next, "/hooks")
		h.write(codexConfig, h.read(codexConfig)+
			fmt.Sprintf("\n[hooks.state.'%s:%s:0']\ntrusted_hash = 'sha256:%s'\n", h.path(codexHooks), trusted[0], trusted[1]))
	}
	require.Empty(t, hooks.UserHooks(h.env)[1].Trust())

	// Any change of an entry ends the trust in it.
	h.write(codexHooks, strings.Replace(h.read(codexHooks), "30", "45", 1))
	require.NotEmpty(t, hooks.UserHooks(h.env)[1].Trust())

	h.uninstall()
	require.NotContains(t, h.read(codexConfig), "mcp")
	require.Equal(t, 9, strings.Count(h.read(codexConfig), "trusted_hash"))
}

func TestASettingThatTurnsTheHookOffIsNamed(t *testing.T) {
	for _, off := range []struct{ file, content, key string }{
		{codexConfig, "[features]\nhooks = false\n", "features.hooks"},
		{codexConfig, "features.codex_hooks = false\n", "features.codex_hooks"},
		{".gemini/settings.json", "// mine\n{\"hooksConfig\": {\"enabled\": false}}", "hooksConfig.enabled"},
		{
			".gemini/settings.json", `{"hooksConfig": {"disabled": ["hubsync hook --agent gemini; exit 0"]}}`,
			"hooksConfig.disabled",
		},
	} {
		h := newHome(t, map[string]string{off.file: off.content})
		h.install()
		said := ""
		for _, hook := range hooks.UserHooks(h.env) {
			said += fmt.Sprint(hook.Trust())
		}
		require.Contains(t, said, off.key+" turns the hook off")
	}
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
