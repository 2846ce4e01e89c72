package hooks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/hooks"
	"hubsync/internal/hub"
)

func TestTheUsersHookComesAndGoesWithoutTouchingOtherSettings(t *testing.T) {
	const mine = "{\r\n\t\"model\": \"x\",\r\n" +
		"\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"command\": \"bell\"}]}]\r\n\t}\r\n}"
	env := hub.Env{Home: t.TempDir(), Variables: map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}}
	file := filepath.Join(env.Variables["CLAUDE_CONFIG_DIR"], "settings.json")
	require.NoError(t, os.WriteFile(file, []byte(mine), 0o600))
	problems, err := hooks.CheckUser(env)
	require.NoError(t, err)
	require.Contains(t, problems[0].Message, file)

	for _, first := range []bool{true, false} {
		changed, err := hooks.InstallUser(env)
		require.NoError(t, err)
		require.Equal(t, first, changed)
	}
	problems, err = hooks.CheckUser(env)
	require.NoError(t, err)
	require.Empty(t, problems)
	require.NoDirExists(t, filepath.Join(env.Home, ".claude"))

	_, err = hooks.UninstallUser(env)
	require.NoError(t, err)
	left, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, mine, string(left))
}

func TestBrokenUserSettingsAreNamedAndLeftAlone(t *testing.T) {
	env := hub.Env{Variables: map[string]string{"CLAUDE_CONFIG_DIR": t.TempDir()}}
	changed, err := hooks.UninstallUser(env)
	require.NoError(t, err)
	require.False(t, changed)

	require.NoError(t, os.WriteFile(hooks.UserSettingsFile(env), []byte("{\n// mine\n}"), 0o600))
	_, err = hooks.InstallUser(env)
	require.ErrorContains(t, err, hooks.UserSettingsFile(env)+": line 2")
}
