package project

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

func mustRead(t *testing.T, env hub.Env) Forgotten {
	set, err := ReadForgotten(env)
	require.NoError(t, err)
	return set
}

func TestTheSetTravelsWithoutNamingASession(t *testing.T) {
	laptop, desk := hub.Env{Home: t.TempDir()}, hub.Env{Home: t.TempDir()}
	require.NoError(t, Forget(laptop, "private-id"))
	published := fstest.MapFS{ForgottenDir + "/README.md": {}}
	for _, file := range mustRead(t, laptop).Unpublished(published).Files {
		require.NotContains(t, file.Path+string(file.Content), "private-id")
		published[file.Path] = &fstest.MapFile{Data: file.Content}
	}
	require.Empty(t, mustRead(t, laptop).Unpublished(published).Files)

	require.NoError(t, ReceiveForgotten(desk, published))
	set := mustRead(t, desk)
	require.True(t, set.Has("private-id"))
	require.False(t, set.Recognize("another"))
	require.Empty(t, set.Pending())
	require.True(t, set.Recognize("private-id"))
	require.Equal(t, []string{"private-id"}, set.Pending())

	require.NoError(t, set.MarkRemoved(desk))
	require.NoError(t, ReceiveForgotten(desk, published))
	require.True(t, mustRead(t, desk).IsRemoved())
	require.Equal(t, []string{"private-id"}, mustRead(t, desk).IDs())
}

func TestADamagedFileStillCountsAndANewerOneIsAnError(t *testing.T) {
	env := hub.Env{Home: t.TempDir()}
	require.NoError(t, Forget(env, "s1"))
	file := filepath.Join(folder(env), ForgottenDigest("s1")+extension)
	require.NoError(t, os.Truncate(file, 5))
	require.True(t, mustRead(t, env).Has("s1"))

	require.NoError(t, os.WriteFile(file, []byte(`{"version":99}`), 0o600))
	_, err := ReadForgotten(env)
	require.Error(t, err)
}
