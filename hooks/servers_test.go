package hooks_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/hooks"
	"hubsync/internal/hub"
)

func valueIn(t *testing.T, file, key string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return gjson.GetBytes(content, key).String()
}

func TestTheServerIsAddedOnlyUnderTheClientsLock(t *testing.T) {
	env := hub.Env{Home: t.TempDir()}
	file := filepath.Join(env.Home, ".claude.json")
	require.NoError(t, os.Mkdir(file+".lock", 0o700))

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorContains(t, hooks.UserServers(env)[0].Install(impatient), ".claude.json.lock")
	assert.NoFileExists(t, file)

	added := make(chan error)
	go func() { added <- hooks.UserServers(env)[0].Install(t.Context()) }()
	require.NoError(t, os.WriteFile(file, []byte(`{"numStartups": 8}`), 0o600))
	require.NoError(t, os.Remove(file+".lock"))
	require.NoError(t, <-added)
	assert.Equal(t, "8", valueIn(t, file, "numStartups"))
	assert.Equal(t, "hubsync", valueIn(t, filepath.Join(env.Home, ".claude.json"), "mcpServers.hubsync.command"))
	assert.NoDirExists(t, file+".lock")
}

func TestTheLockOfADeadClientIsTakenOver(t *testing.T) {
	env := hub.Env{Home: t.TempDir()}
	lock := filepath.Join(env.Home, ".claude.json.lock")
	require.NoError(t, os.Mkdir(lock, 0o700))
	require.NoError(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))

	require.NoError(t, hooks.UserServers(env)[0].Install(t.Context()))
	assert.Equal(t, "hubsync", valueIn(t, filepath.Join(env.Home, ".claude.json"), "mcpServers.hubsync.command"))
}

func TestTheServerGoesIntoTheOlderFileWhereTheClientStillUsesThat(t *testing.T) {
	env := hub.Env{Home: t.TempDir()}
	older := filepath.Join(env.Home, ".claude", ".config.json")
	require.NoError(t, os.Mkdir(filepath.Dir(older), 0o700))
	require.NoError(t, os.WriteFile(older, []byte("{}"), 0o600))

	require.NoError(t, hooks.UserServers(env)[0].Install(t.Context()))
	assert.Equal(t, "hubsync", valueIn(t, older, "mcpServers.hubsync.command"))
	assert.NoFileExists(t, filepath.Join(env.Home, ".claude.json"))
}

// The test runs itself again in a mount namespace of its own, in which the file is mounted as in a container.
func TestTheServerIsAddedToAMountedFile(t *testing.T) {
	if home := os.Getenv("MOUNTED_HOME"); home != "" {
		require.NoError(t, hooks.UserServers(hub.Env{Home: home})[0].Install(t.Context()))
		return
	}
	if exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "true").Run() != nil {
		t.Skip("this user cannot make a mount namespace")
	}
	home := t.TempDir()
	outside, inside := filepath.Join(home, "outside.json"), filepath.Join(home, ".claude.json")
	require.NoError(t, os.WriteFile(outside, []byte(`{"numStartups": 7}`), 0o600))
	require.NoError(t, os.WriteFile(inside, nil, 0o600))

	t.Setenv("MOUNTED_HOME", home)
	output, err := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount --bind "$1" "$2" && "$3" -test.run="$4"`, "sh", outside, inside, os.Args[0], t.Name()).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "7", valueIn(t, outside, "numStartups"))
	assert.Equal(t, "hubsync", valueIn(t, outside, "mcpServers.hubsync.command"))
}
