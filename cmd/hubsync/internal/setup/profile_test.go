package setup_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/gitsync"
	"hubsync/hooks/profile"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func syncProfile(t *testing.T, h *hub.Hub) profile.Status {
	syncer, err := gitsync.Open(t.Context(), h)
	require.NoError(t, err)
	defer syncer.Close()
	status, err := fleet.SyncProfile(t.Context(), h, syncer)
	require.NoError(t, err)
	return status
}

func TestTheProfileStopsWhenTheRepositoryIsOpenedLater(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge, repository := f.Machine("desk"), newForge(t, f), emptyRepository(f, "hub.git")
	h := mustJoin(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git"}).Hub
	desk.Write(filepath.Join(desk.Home, ".claude/CLAUDE.md"), "While private.\n")
	require.NoError(t, profile.CheckReaders(t.Context(), h))
	require.NoError(t, profile.TurnOn(h))
	require.Nil(t, syncProfile(t, h).Stopped)

	forge.answer(forge.git.ServeHTTP)
	desk.Write(filepath.Join(desk.Home, ".claude/CLAUDE.md"), "While public.\n")
	require.Contains(t, syncProfile(t, h).Stopped.Message, "anyone can read the hub")
	require.ErrorContains(t, profile.CheckReaders(t.Context(), h), "anyone can read the hub")
	news, err := profile.News(h)
	require.NoError(t, err)
	require.Contains(t, news, "the profile is stopped")
	history := desk.Git("-C", repository, "log", "--patch", "--all")
	require.Contains(t, history, "While private.")
	require.NotContains(t, history, "While public.")
}

func TestAHubThatHasHadAProfileDoesNotMoveToAPublicRepository(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk, forge, repository := f.Machine("desk"), newForge(t, f), emptyRepository(f, "hub.git")
	forge.answer(forge.git.ServeHTTP)
	h := mustJoin(t, desk, setup.JoinOptions{}).Hub
	desk.Write(filepath.Join(desk.Home, ".claude/CLAUDE.md"), "Mine.\n")
	require.NoError(t, profile.TurnOn(h))
	syncProfile(t, h)
	require.NoError(t, profile.TurnOff(h))

	_, err := join(t, desk, setup.JoinOptions{URL: forge.url + "/hub.git", Public: true})
	require.ErrorContains(t, err, "history holds your profile")
	require.Empty(t, desk.Git("-C", repository, "for-each-ref"))
}
