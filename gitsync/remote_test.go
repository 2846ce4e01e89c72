package gitsync_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

// throughSSH makes the machines reach the remote through the server.
func (w *world) throughSSH(server *fleettest.Server, machines ...*fleettest.Machine) *fleettest.Server {
	fleettest.Need(w, "ssh")
	server.Authorize(machines...)
	for _, m := range machines {
		m.Git("remote", "set-url", "origin", "origin:"+filepath.ToSlash(w.Remote))
	}
	return server
}

func TestOfflineRecordsWaitForTheNextRun(t *testing.T) {
	overBoth(t, func(w *world) {
		w.mayFallBack = true
		w.beta.Append(daily, record("mine"))
		require.NoError(w, os.Rename(w.Remote, w.Remote+".away"))
		before := usersWork(w.beta) + w.beta.Git("for-each-ref")
		for _, command := range []string{"push", "pull"} {
			require.Contains(w, w.fails(w.beta, command), "cannot reach the remote origin")
		}
		require.ErrorIs(w, w.open(w.beta).CheckRemote(w.Context()), gitsync.ErrUnreachable)
		require.Equal(w, before, usersWork(w.beta)+w.beta.Git("for-each-ref"))
		require.Equal(w, []gitsync.File{{Path: daily, Added: 1}}, w.push(w.beta, "--dry-run").Published)
		last, err := state.ReadSyncStatus(w.beta.Hub())
		require.NoError(w, err)
		require.Equal(w, fleettest.Start, last.FailingSince.UTC())

		require.NoError(w, os.Rename(w.Remote+".away", w.Remote))
		w.push(w.beta)
		require.Equal(w, record("first", "mine"), w.published(daily))
		last, err = state.ReadSyncStatus(w.beta.Hub())
		require.NoError(w, err)
		require.Nil(w, last.Failure)
	})
}

func TestWithNothingToDoAPushRunsNextToNoGit(t *testing.T) {
	overOne(t, func(w *world) {
		w.push(w.beta)
		w.beta.Must(w.withGit(w.beta, `echo "$1" >> ../calls`, "push"))
		require.Equal(w, "config\ncat-file\n", w.beta.Read("../calls"))
	})
}

func TestARefusedPushIsExplainedAndNeverForced(t *testing.T) {
	overBoth(t, func(w *world) {
		w.script(filepath.Join(w.Remote, "hooks", "pre-receive"), "echo main is protected >&2; exit 1")
		w.beta.Append(daily, record("mine"))
		tip := w.tip()
		require.Contains(w, w.fails(w.beta, "push"), "main is protected")

		sh(w.Origin(), "rm hooks/pre-receive*; touch refs/heads/main.lock")
		require.Contains(w, w.fails(w.beta, "push"), "main.lock")
		require.Equal(w, tip, w.tip())
		require.Equal(w, record("first", "mine"), w.beta.Read(daily))
	})
}

func TestAPrePushHookIsHonoured(t *testing.T) {
	overOne(t, func(w *world) {
		w.mayFallBack = true
		w.script(w.beta.Path("../hooks/pre-push"), "test -e ../allowed || { echo not on a Tuesday; exit 1; }")
		w.beta.Git("config", "core.hooksPath", "../hooks")
		w.beta.Append(daily, record("mine"))
		require.Contains(w, w.fails(w.beta, "push"), "not on a Tuesday")
		w.beta.Write("../allowed", "")
		w.push(w.beta)
		require.Equal(w, record("first", "mine"), w.published(daily))
	})
}

func TestNoOtherBranchOrTagGoesAlong(t *testing.T) {
	overOne(t, func(w *world) {
		w.mayFallBack = true
		sh(w.beta,
			`git branch private; git tag -am Mine v1; git config push.followTags true; git config remote.origin.mirror true`)
		w.beta.Append(daily, record("mine"))
		w.push(w.beta)
		require.Equal(w, record("first", "mine"), w.published(daily))
		require.NotRegexp(w, "private|v1", w.beta.Git("ls-remote", "origin"))
	})
}

func TestARewrittenHistoryIsNeitherUndoneNorFollowed(t *testing.T) {
	overBoth(t, func(w *world) {
		w.share("leak.txt", "a mistake\n")
		sh(w.alpha, `git reset -q --hard HEAD~; git commit -q --allow-empty -m Instead; git push -q --force`)
		w.beta.Append(daily, record("mine"))
		tip := w.tip()
		for range 2 {
			require.Contains(w, w.fails(w.beta, "push"), "rewritten")
			require.Contains(w, w.fails(w.beta, "pull"), "rewritten")
			w.beta.Git("fetch", "--quiet") // after which the dropped commit looks unpushed
		}
		require.Equal(w, tip, w.tip())

		w.beta.Git("pull", "--quiet", "--rebase", "--autostash", "origin", "main")
		w.push(w.beta)
		require.Equal(w, record("first", "mine"), w.published(daily))
		require.Empty(w, w.published("leak.txt"))
	})
}

func TestHTTPUsesTheCredentialHelperAndNeverPrompts(t *testing.T) {
	overOne(t, func(w *world) {
		w.throughHTTP(askForSesame)
		w.beta.Append(daily, record("mine"))
		require.Contains(w, w.fails(w.beta, "push"), "could not read Username")

		w.beta.Git("config", "credential.helper", "!f() { echo username=beta; echo password=sesame; }; f")
		w.send(w.alpha, daily, record("first", "theirs"))
		w.push(w.beta)
		require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
	})
}

func TestASilentRemoteMeetsADeadline(t *testing.T) {
	overBoth(t, func(w *world) {
		w.share(hub.ConfigFile, w.config("  timeout: 500ms\n"))
		server := w.throughSSH(w.Origin().ServeSSH(), w.beta)
		w.beta.Append(daily, record("mine"))
		for _, link := range []fleettest.Link{{Silent: true}, {StallAfter: 1500}} {
			server.SetLink(link)
			require.Contains(w, w.fails(w.beta, "push"), "no answer within 500ms")
		}
	})
}

func TestALineAddedToALargeFileTravelsAsALineOverOpenSSH(t *testing.T) {
	fleettest.NeedOpenSSH(t)
	overBoth(t, func(w *world) {
		var large strings.Builder
		for large.Len() < 512<<10 {
			large.WriteString(record(rand.Text()))
		}
		w.share(daily, large.String())
		w.send(w.alpha, daily, large.String()+record("theirs"))
		server := w.throughSSH(w.Origin().ServeOpenSSH(), w.beta)
		server.SetLink(fleettest.Link{})
		w.beta.Append(daily, record("mine"))
		w.push(w.beta)

		require.True(w, strings.HasSuffix(w.published(daily), record("theirs", "mine")))
		require.Less(w, server.Received()+server.Sent(), int64(30<<10), "logins included")
		if w.transport == hub.TransportAuto {
			require.EqualValues(w, 1, server.Connections())
		}
		require.Empty(w, sh(w.beta, "find .git/objects/pack -type f"), "a small fetch leaves no pack")
	})
}

func TestALargeFetchIsStoredWhole(t *testing.T) {
	overBoth(t, func(w *world) {
		sh(w.alpha,
			`mkdir many; for i in $(seq 150); do echo $i > many/$i; done; git add .; git commit -qm Many; git push -q`)
		require.Len(w, w.pull(w.beta).Received, 150)
		require.Empty(w, status(w.beta))
		w.beta.Git("fsck", "--strict")
	})
}

func TestLooseObjectsArePackedInTime(t *testing.T) {
	overBoth(t, func(w *world) {
		// git estimates their number from the folder 17, where these two land.
		sh(w.beta,
			`git config gc.auto 1; git config gc.autoDetach false; echo 263 > a; echo 410 > b; git add .; git commit -qm Add`)
		w.push(w.beta)
		require.Contains(w, w.beta.Git("count-objects", "-v"), "packs: 1")
	})
}
