package git_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/git"
	"hubsync/internal/dev/fleettest"
)

func TestLogGivesDatesSubjectsAndOddPaths(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	m.Git("config", "log.showSignature", "true")
	m.Now = fleettest.Start.Add(time.Hour)
	m.Write("tide [1].py", "")
	m.Write("größe.md", "")
	m.Commit("Add two files")
	m.Now = m.Now.Add(time.Hour)
	m.Git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message=")
	repo := git.Repo{Dir: m.Dir}

	log, err := repo.Log(t.Context(), git.LogRequest{WithPaths: true, Since: fleettest.Start.Add(time.Minute)})
	require.NoError(t, err)
	assert.Equal(t, []git.LogEntry{
		{Hash: m.Git("rev-parse", "HEAD"), Time: m.Now, Written: m.Now, Author: "alpha"},
		{
			Hash:    m.Git("rev-parse", "HEAD~"),
			Time:    fleettest.Start.Add(time.Hour),
			Written: fleettest.Start.Add(time.Hour),
			Author:  "alpha",
			Subject: "Add two files",
			Paths:   []string{"größe.md", "tide [1].py"},
		},
	}, log)

	log, err = repo.Log(t.Context(), git.LogRequest{Paths: []string{"tide [1].py"}})
	require.NoError(t, err)
	require.Len(t, log, 1)
	assert.Equal(t, "Add two files", log[0].Subject)
}

func TestARepositoryWithoutCommitsHasAnEmptyLog(t *testing.T) {
	log, err := git.Repo{Dir: fleettest.New(t).Clone("alpha").Dir}.Log(t.Context(), git.LogRequest{})
	require.NoError(t, err)
	assert.Empty(t, log)
}

func TestLastPushesKeepsEachMachinesNewest(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	for _, subject := range []string{
		git.LearningsSubject + "beta", git.LearningsSubject + "GAMMA.example", git.LearningsSubject + "beta",
		`Revert "` + git.LearningsSubject + `delta"`,
	} {
		m.Now = m.Now.Add(time.Hour)
		m.Git("commit", "--quiet", "--allow-empty", "--message", subject)
	}
	last, err := git.Repo{Dir: m.Dir}.LastPushes(t.Context(), "HEAD")
	require.NoError(t, err)
	assert.Equal(t,
		map[string]time.Time{"beta": fleettest.Start.Add(3 * time.Hour), "GAMMA.example": fleettest.Start.Add(2 * time.Hour)},
		last)
}

func TestHubsyncsOwnCommitsAreKnownWhateverTheirSubject(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	m.Git("commit", "--allow-empty", "-m", "chore: list the project shop", "-m", git.VersionTrailer+": 2")
	m.Git("commit", "--allow-empty", "-m", "chore: list the harbours")

	log, err := git.Repo{Dir: m.Dir}.Log(t.Context(), git.LogRequest{Limit: 2})
	require.NoError(t, err)
	assert.False(t, log[0].Own)
	assert.True(t, log[1].Own)
}
