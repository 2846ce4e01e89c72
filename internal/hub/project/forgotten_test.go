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
	digest := ForgottenDigest("private-id")
	require.NoError(t, Forget(laptop, "private-id", "proof"))
	require.NoError(t, Forget(laptop, "private-id"))
	// A file that someone has put in its place does not keep the proof out.
	published := fstest.MapFS{ForgottenDir + "/README.md": {}, ForgottenDir + "/" + digest + extension: {}}
	for _, file := range mustRead(t, laptop).Unpublished(published).Files {
		require.NotContains(t, file.Path+string(file.Content), "private-id")
		published[file.Path] = &fstest.MapFile{Data: file.Content}
	}
	require.Empty(t, mustRead(t, laptop).Unpublished(published).Files)

	requests, err := mustRead(t, desk).Requested(published)
	require.NoError(t, err)
	require.Equal(t, map[string][]string{digest: {"proof"}}, requests)
	require.False(t, mustRead(t, desk).Has("private-id"))

	require.NoError(t, Forget(desk, "private-id", "proof"))
	set := mustRead(t, desk)
	require.Equal(t, []string{"private-id"}, set.Pending())
	require.NoError(t, set.MarkRemoved(desk))
	set = mustRead(t, desk)
	require.True(t, set.IsRemoved())
	require.True(t, set.IsProven("private-id"))
	requests, err = set.Requested(published)
	require.NoError(t, err)
	require.Empty(t, requests)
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
