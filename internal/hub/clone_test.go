//go:build unix

package hub_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const fleetOfOne = "version: 1\nprimary: alpha\n"

func newMachine(t *testing.T) *fleettest.Machine { return fleettest.New(t, "alpha").Machine("alpha") }

func TestPatternsOfEveryConfigAreJoined(t *testing.T) {
	m := newMachine(t)
	m.Write(hub.ConfigFile, fleetOfOne+"redact: {patterns: [quillon]}\n")
	m.Write(hub.LocalConfigFile, "redact: {patterns: badge}\n")
	h := m.Hub()
	require.Equal(t, []string{"quillon", "badge"}, h.Config.Redact.Patterns)

	require.NoError(t, h.UseConfig([]byte(fleetOfOne+"redact: {patterns: [newer]}\n")))
	require.ElementsMatch(t, []string{"quillon", "badge", "newer"}, h.Config.Redact.Patterns)
}

func TestALocalExclusionAddsToTheSharedOnes(t *testing.T) {
	m := newMachine(t)
	m.Write(hub.ConfigFile, fleetOfOne+"archive: {exclude: ['**/clients/**']}\n")
	m.Write(hub.LocalConfigFile, "archive: {exclude: ['~/diary']}\n")
	require.Equal(t, []string{"**/clients/**", "~/diary"}, m.Hub().Config.Archive.Exclude)
}

func TestAWorktreeOnAnOldBranchHasTheConfigOfItsClone(t *testing.T) {
	m := newMachine(t)
	worktree := filepath.Join(t.TempDir(), "topic")
	m.Git("worktree", "add", "--quiet", worktree)
	m.Write(hub.ConfigFile, fleetOfOne+"redact: {patterns: [quillon]}\n")
	m.Write(hub.LocalConfigFile, "hooks: {paused: true}\nredact: {patterns: [badge]}\n")
	m.Write(filepath.Join(worktree, hub.LocalConfigFile), "hooks: {paused: false}\nredact: {patterns: [own]}\n")

	h, err := hub.Open(worktree, m.Hub().Env)
	require.NoError(t, err)
	require.True(t, h.InWorktree() && h.Configured && h.Config.Hooks.Paused)
	require.Equal(t, []string{"quillon", "badge", "own"}, h.Config.Redact.Patterns)
	require.Equal(t, m.Hub().ArchivePath(), h.ArchivePath())
}

func TestWorktreesOfABareCloneShareOneLocalConfig(t *testing.T) {
	m, dir := newMachine(t), t.TempDir()
	m.Git("clone", "--quiet", "--bare", ".", dir+"/.bare")
	m.Git("-C", dir+"/.bare", "worktree", "add", "--quiet", dir+"/main", "main")
	m.Git("-C", dir+"/.bare", "worktree", "add", "--quiet", dir+"/feature")
	m.Write(filepath.Join(dir, "main", hub.LocalConfigFile), "hooks: {paused: true}\n")

	h, err := hub.Open(dir+"/feature", m.Hub().Env)
	require.NoError(t, err)
	require.True(t, h.Config.Hooks.Paused)
}

func TestGitIsAskedForTheDefaultBranchAndTheCurrentOne(t *testing.T) {
	m := newMachine(t)
	m.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	require.Equal(t, "trunk", m.Hub().Config.Branch)

	h, err := hub.Locate(m.Dir, m.Hub().Env)
	require.NoError(t, err)
	for _, step := range []struct {
		to []string
		on bool
	}{{[]string{"main"}, false}, {[]string{"-c", "trunk"}, true}, {[]string{"--detach"}, false}} {
		m.Git(append([]string{"switch", "--quiet"}, step.to...)...)
		on, err := h.OnBranch(t.Context())
		require.NoError(t, err)
		require.Equal(t, step.on, on, step.to)
	}
}

func TestANewerConfigAdvisesAnUpgrade(t *testing.T) {
	err := newMachine(t).Hub().UseConfig([]byte("version: 2\nmachines: [what, comes, next]\n"))
	require.ErrorContains(t, err, hub.ConfigFile+" has version 2")
	require.Equal(t, "upgrade hubsync", hint.Next(err))
}

func TestCommandsUseTheHubTheyAreInElseTheUsers(t *testing.T) {
	f := fleettest.New(t, "joined", "other", "code")
	joined, other, code := f.Machine("joined").Hub(), f.Machine("other").Hub(), f.Machine("code").Hub()
	f.Machine("other").Write(hub.ConfigFile, fleetOfOne)
	env := joined.Env
	found := func(dir string) string {
		h, err := hub.Find(dir, env)
		require.NoError(t, err)
		return h.Root
	}
	require.Equal(t, code.Root, found(code.Root))

	require.NoError(t, hub.SetUserHub(env, joined.Root))
	require.NoError(t, hub.ForgetUserHub(env, other.Root))
	require.Equal(t, joined.Root, found(code.Root))
	require.Equal(t, joined.Root, found(t.TempDir()))
	require.Equal(t, other.Root, found(other.Root))

	require.NoError(t, os.RemoveAll(joined.Root))
	_, err := hub.Find(code.Root, env)
	require.ErrorContains(t, err, "your hub is no longer at")

	require.NoError(t, hub.ForgetUserHub(env, joined.Root))
	require.Equal(t, code.Root, found(code.Root))
}

func TestANewerRecordOfTheUsersHubIsLeftAlone(t *testing.T) {
	env := hub.Env{Home: t.TempDir()}
	require.NoError(t, os.MkdirAll(env.DataDir(), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(env.DataDir(), "user.json"), []byte(`{"version":2,"root":[]}`), 0o644))
	require.Equal(t, "upgrade hubsync", hint.Next(hub.SetUserHub(env, "/srv/hub")))
}
