package setup_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/internal/base/hint"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
)

func TestABareJoinWorksInAnyFolderAndPushesNowhere(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk := f.Machine("desk")
	code, before := desk.Dir, f.Origin().Git("for-each-ref")
	// The code's own way to push must not become the hub's.
	desk.Git("config", "remote.origin.pushurl", f.Remote)

	desk.Dir = desk.Home
	joined := mustJoin(t, desk, setup.JoinOptions{})
	assert.True(t, joined.Alone)
	assert.True(t, joined.IsPrimary)
	assert.Empty(t, joined.Hub.Config.Projects)

	desk.Dir = code
	assert.Equal(t, "desk", mustJoin(t, desk, setup.JoinOptions{SSH: "me@desk"}).Project)
	desk.Git("remote", "remove", "origin")
	assert.Equal(t, joined.Root, mustJoin(t, desk, setup.JoinOptions{}).Root)
	assert.Equal(t, before, f.Origin().Git("for-each-ref"))
}

func TestABareJoinGivesNoPrivateProjectToAHubThatItFinds(t *testing.T) {
	f := fleettest.New(t, "desk", "laptop")
	laptop := f.Machine("laptop")
	mustJoin(t, f.Machine("desk"), setup.JoinOptions{Branch: "hubsync"})
	code := laptop.Dir
	laptop.Dir = filepath.Join(laptop.Home, "acme-billing")
	f.Origin().Git("init", "--quiet", laptop.Dir)
	mustJoin(t, laptop, setup.JoinOptions{})

	laptop.Dir = code
	joined := mustJoin(t, laptop, setup.JoinOptions{})
	assert.True(t, joined.Alone)
	assert.Contains(t, joined.Notices[0].Next, "hubsync join --branch hubsync")

	// Nor does a guest that joins on purpose.
	guest := mustJoin(t, laptop, setup.JoinOptions{Branch: "hubsync", Guest: true})
	assert.True(t, guest.Hub.IsGuest())
	assert.NotContains(t, f.Origin().Git("log", "--patch", "hubsync"), "acme-billing")
}

func TestAProjectThatWasRemovedWhileAloneStaysBehind(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk := f.Machine("desk")
	h := mustJoin(t, desk, setup.JoinOptions{}).Hub
	private := filepath.Join(desk.Home, "acme-billing")
	desk.Git("init", "--quiet", private)
	_, name, err := setup.AddProject(t.Context(), h, private, setup.ProjectOptions{})
	require.NoError(t, err)
	for _, record := range []string{`{"id":"a","project":"acme-billing"}`, `{"id":"b","project":"desk"}`} {
		require.NoError(t, records.AddToOutbox(h, hub.SignalsDir+"/day.jsonl", []byte(record)))
	}
	_, err = setup.RemoveProject(t.Context(), h, name)
	require.NoError(t, err)

	remote := emptyRepository(f, "private.git")
	mustJoin(t, desk, setup.JoinOptions{URL: remote})
	history := desk.Git("-C", remote, "log", "--all", "--patch")
	assert.NotContains(t, history, "acme-billing")
	assert.Contains(t, history, `{"id":"b","project":"desk"}`)
}

func TestAMoveThatWasKilledAfterItsPushIsFinished(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk := f.Machine("desk")
	alone := mustJoin(t, desk, setup.JoinOptions{})
	remote := emptyRepository(f, "private.git")
	desk.Git("-C", alone.Remote, "push", "--quiet", remote, "main")
	// The machine goes on with its own hub until join is repeated.
	mustJoin(t, desk, setup.JoinOptions{SSH: "me@desk"})
	newest := desk.Git("-C", alone.Remote, "rev-parse", "main")

	moved := mustJoin(t, desk, setup.JoinOptions{URL: remote})
	assert.Equal(t, alone.Root, moved.Root)
	assert.Equal(t, newest, desk.Git("-C", remote, "rev-parse", "main"))
}

func TestAFleetsHubIsNotAddedToAnUnrelatedOne(t *testing.T) {
	f := fleettest.New(t, "desk", "laptop", "other")
	mustJoin(t, f.Machine("desk"), setup.JoinOptions{Branch: "hubsync"})
	mustJoin(t, f.Machine("laptop"), setup.JoinOptions{})
	remote := emptyRepository(f, "other.git")
	mustJoin(t, f.Machine("other"), setup.JoinOptions{URL: remote})

	_, err := join(t, f.Machine("laptop"), setup.JoinOptions{URL: remote})
	require.ErrorContains(t, err, "you use another hub already")
}

func TestABranchBesideTheCodeOptsOutOfVercel(t *testing.T) {
	f := fleettest.New(t, "desk")
	desk := f.Machine("desk")
	desk.Write("apps/shop/vercel.json", "{}\n")
	desk.Commit("Add the shop")
	desk.Git("push", "--quiet")

	mustJoin(t, f.Clone("laptop"), setup.JoinOptions{Branch: "hubsync"})
	for _, file := range []string{"vercel.json", "apps/shop/vercel.json"} {
		assert.JSONEq(t, `{"git": {"deploymentEnabled": false}}`, f.Origin().Git("show", "hubsync:"+file))
	}
}

func TestTheHubNeverBecomesTheCodesDefaultBranch(t *testing.T) {
	f := fleettest.New(t)
	desk := f.Clone("desk")
	desk.Write("main.go", "package main\n")
	for _, options := range []setup.JoinOptions{{Branch: "hubsync"}, {URL: f.Remote}} {
		_, err := join(t, desk, options)
		require.ErrorContains(t, err, "would become the code's default branch")
		assert.Contains(t, hint.Next(err), "push your code first")
	}
	assert.Empty(t, f.Origin().Git("for-each-ref"))
}

func TestOnATerminalJoinSaysWhatGoesWhereAndAsksFirst(t *testing.T) {
	f := fleettest.New(t, "desk", "laptop")
	mustJoin(t, f.Machine("desk"), setup.JoinOptions{Branch: "hubsync", SSH: "me@desk"})
	laptop, before := f.Machine("laptop"), f.Origin().Git("rev-parse", "hubsync")
	laptop.Git("config", "user.email", "me@work.example")
	var said []string
	answers := []bool{true, false}

	_, err := join(t, laptop, setup.JoinOptions{
		Announce: func(disclosure string) { said = append(said, disclosure) },
		Ask: func(question string) bool {
			said = append(said, question)
			answer := answers[0]
			answers = answers[1:]
			return answer
		},
	})
	require.EqualError(t, err, "nothing was changed")
	require.Len(t, said, 3)
	assert.Contains(t, said[0], "Is the hub yours?")
	assert.Contains(t, said[1], "go over SSH to desk at me@desk")
	assert.Equal(t, before, f.Origin().Git("rev-parse", "hubsync"))
	left, err := os.ReadDir(become(t, laptop).DataDir())
	require.NoError(t, err)
	assert.Len(t, left, 1, "only the lock file")
}

func TestJoiningAgainDoesNotListARemovedProject(t *testing.T) {
	desk := fleettest.New(t, "desk").Machine("desk")
	joined := mustJoin(t, desk, setup.JoinOptions{Branch: "hubsync"})
	_, err := setup.RemoveProject(t.Context(), joined.Hub, joined.Project)
	require.NoError(t, err)

	assert.Empty(t, mustJoin(t, desk, setup.JoinOptions{}).Hub.Requested.Projects)
}
