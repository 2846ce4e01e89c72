package gitsync_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
)

// fromHook are the options of the push that a session's start runs.
var fromHook = []string{"--state-only", "--from-hook", "--and-pull"}

// newStory is a world on the built-in transport, for stories in which the transport plays no part.
func newStory(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, hub.TransportAuto)
}

// keep puts records into the outbox alone.
func (w *world) keep(m *fleettest.Machine, path string, ids ...string) {
	h := m.Hub()
	for _, id := range ids {
		require.NoError(w, records.AddToOutbox(h, path, []byte(strings.TrimSpace(record(id)))))
	}
}

// hookRecords writes records as released versions did: to the day's file and to the outbox.
func (w *world) hookRecords(m *fleettest.Machine, path string, ids ...string) {
	m.Append(path, record(ids...))
	w.keep(m, path, ids...)
}

func (w *world) waiting(m *fleettest.Machine) int {
	waiting, _, err := records.ReadOutbox(m.Hub())
	require.NoError(w, err)
	return len(waiting)
}

func (w *world) lastRun(m *fleettest.Machine) state.SyncStatus {
	last, err := state.ReadSyncStatus(m.Hub())
	require.NoError(w, err)
	return last
}

func (w *world) addWorktree(m *fleettest.Machine, branch string) *fleettest.Machine {
	linked := *m
	linked.Dir = filepath.Join(w.Dir, branch)
	m.Git("worktree", "add", "--quiet", "-b", branch, linked.Dir)
	return &linked
}

func TestAHooksRecordsOutliveWhateverGitDoesToTheWorkingTree(t *testing.T) {
	w := newStory(t)
	want := record("first")
	for _, command := range []string{"true", "git checkout -- .", "git clean -qfdx", "git reset -q --hard"} {
		w.hookRecords(w.beta, daily, command)
		w.hookRecords(w.beta, hub.SignalsDir+"/"+strings.Fields(command + " x")[1]+".jsonl", command)
		want += record(command)
		sh(w.beta, command)
		require.Len(w, w.push(w.beta, "--dry-run").Published, 2)
		for _, file := range w.push(w.beta).Published {
			require.Equal(w, 1, file.Added)
			require.Equal(w, 1, strings.Count(w.published(file.Path), command))
		}
		require.Zero(w, w.waiting(w.beta))
		require.Empty(w, status(w.beta))
	}
	require.Equal(w, want, w.published(daily))
}

func TestARecordOutlivesItsWorktreeAndTheNetwork(t *testing.T) {
	w := newStory(t)
	w.mayFallBack = true
	linked := w.addWorktree(w.beta, "feature")
	w.keep(linked, signals, "offline", secret)
	require.NoError(w, os.Rename(w.Remote, w.Remote+".away"))
	w.fails(linked, "push", "--state-only")
	w.beta.Git("worktree", "remove", linked.Dir)
	require.Equal(w, []gitsync.File{{Path: signals, Added: 2}}, w.push(w.beta, "--dry-run").Published)

	require.NoError(w, os.Rename(w.Remote+".away", w.Remote))
	w.push(w.beta, "--state-only")
	require.Equal(w, record("offline", "REDACTED"), w.published(signals))
	require.Zero(w, w.waiting(w.beta))
}

func TestARecordThatPlainGitPublishedDoesNotComeBackOnceItIsUsedUp(t *testing.T) {
	w := newStory(t)
	w.push(w.beta)
	w.hookRecords(w.beta, daily, "mine")
	w.send(w.beta, daily, record("first", "mine"))
	w.share(daily, "")
	require.Empty(w, w.push(w.beta).Published)
	require.Zero(w, w.waiting(w.beta))
}

func TestTheOutboxObeysTheIgnoreRules(t *testing.T) {
	w := newStory(t)
	w.share(".gitignore", "2031-*.jsonl\n")
	w.keep(w.beta, signals, "mine")
	require.Contains(w, w.sync(w.beta, 3, "push").Held[0].Reason, ".gitignore:1")
	require.Equal(w, 1, w.waiting(w.beta))
}

func TestRecordsOfAnEncryptedFileLeaveTheOutboxOnceGitHasPushedThem(t *testing.T) {
	w := newStory(t)
	w.share(".gitattributes", "2031-*.jsonl filter=cipher\n")
	sh(w.beta, "git config filter.cipher.clean 'tr a-z b-za'; git config filter.cipher.smudge 'tr b-za a-z'")
	w.hookRecords(w.beta, signals, "mine")
	require.Len(w, w.sync(w.beta, 3, "push").Held, 1)
	w.send(w.beta, signals, record("mine"))
	w.push(w.beta)
	require.Zero(w, w.waiting(w.beta))
}

func TestASessionsPushChangesNothingOfTheCheckout(t *testing.T) {
	overBoth(t, func(w *world) {
		w.send(w.alpha, daily, record("first", "theirs"))
		w.beta.Write("code.txt", "mine\n")
		w.beta.Git("stash", "--quiet")
		w.keep(w.beta, daily, "mine")
		before := usersWork(w.beta) + w.beta.Git("rev-parse", "origin/main")

		require.Empty(w, w.push(w.beta, fromHook...).Warnings())
		require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
		require.Equal(w, before, usersWork(w.beta)+w.beta.Git("rev-parse", "origin/main"))
		require.Empty(w, status(w.beta))
		require.Empty(w, w.lastRun(w.beta).Problems())

		// The same holds in the middle of a commit.
		w.beta.Git("stash", "pop", "--quiet")
		w.keep(w.beta, daily, "during")
		w.script(w.beta.Path(".git/hooks/pre-commit"), "hubsync push "+strings.Join(fromHook, " "))
		w.beta.Git("commit", "--quiet", "--all", "--message", "Mine")
		require.Equal(w, record("first", "theirs", "mine", "during"), w.published(daily))
	})
}

func TestAWorktreeIsNotNaggedForBeingOnItsOwnBranch(t *testing.T) {
	w := newStory(t)
	linked := w.addWorktree(w.beta, "feature")
	w.keep(linked, daily, "mine")
	require.Empty(w, w.push(linked).Warnings())
	require.Equal(w, record("first", "mine"), w.published(daily))
	require.Empty(w, w.lastRun(linked).Problems())
}

func TestSessionsReadTheNewestFetchedStateOnAnyBranch(t *testing.T) {
	const memory = hub.MemoryDir + "/learned.md"
	w := newStory(t)
	given := func() string {
		content, err := fs.ReadFile(state.Fetched(w.beta.Hub()), memory)
		require.NoError(w, err)
		return string(content)
	}
	w.share(memory, "oldest\n")
	w.beta.Git("branch", "old")
	w.share(memory, "older\n")
	w.push(w.beta)
	w.beta.Git("switch", "--quiet", "--create", "topic")
	w.send(w.alpha, memory, "newest\n", hub.ReportsDir+"/2031-03-04-0200.md", "# Report\n")

	// The hourly job has nothing to send.
	w.push(w.beta, "--state-only")
	require.Equal(w, "newest\n", given())
	require.Len(w, records.DatesIn(state.Fetched(w.beta.Hub()), ".md", hub.ReportsDir), 1)
	snapshot, err := w.open(w.beta).Newest()
	require.NoError(w, err)
	require.Equal(w, w.tip(), snapshot.Commit)

	w.beta.Git("switch", "--quiet", "old")
	require.Equal(w, "newest\n", given())

	w.beta.Git("switch", "--quiet", "main")
	w.share(memory, "pulled by hand\n")
	require.Equal(w, "pulled by hand\n", given())

	w.push(w.beta)
	w.beta.Write(memory, "oldest\n")
	require.Equal(w, "oldest\n", given(), "an edit stands even if it goes back to an older version")

	w.beta.Git("restore", memory)
	w.alpha.Git("pull", "--quiet")
	w.alpha.Git("rm", "--quiet", memory)
	w.send(w.alpha, "code.txt", "more\n")
	w.push(w.beta, fromHook...)
	require.FileExists(w, w.beta.Path(memory))
	left, err := fs.Glob(state.Fetched(w.beta.Hub()), hub.MemoryDir+"/*")
	require.NoError(w, err)
	require.Empty(w, left, "what the remote has removed is gone")
}

func TestTheHourlyJobDoesNotFailOfflineWithNothingToSend(t *testing.T) {
	w := newStory(t)
	w.mayFallBack = true
	w.push(w.beta)
	require.NoError(w, os.Rename(w.Remote, w.Remote+".away"))
	require.Contains(w, w.push(w.beta, "--state-only").Notices[0].Message, "cannot reach")
	require.Empty(w, w.lastRun(w.beta).Problems())
}

func TestWhatNamesARenumberedItemFollowsIt(t *testing.T) {
	w := newStory(t)
	w.mayFallBack = true
	w.alpha.MustRun("wrk", "new", "Theirs")
	require.NoError(w, os.Rename(w.Remote, w.Remote+".away"))
	for _, command := range [][]string{
		{"new", "First"}, {"new", "Second", "--body", "Needs WRK-001, not WRK-0010."}, {"start", "1"},
	} {
		require.Equal(w, 3, w.beta.Run(append([]string{"wrk"}, command...)...).Code)
	}
	require.NoError(w, os.Rename(w.Remote+".away", w.Remote))
	const earlier = `{"id":"a","ts":"2031-03-03T00:00:00Z","wrk":"WRK-001"}`
	const later = `{"id":"b","ts":"2031-03-05T00:00:00Z","wrk":"WRK-001"}`
	for _, line := range []string{earlier, later} {
		require.NoError(w, records.AddToOutbox(w.beta.Hub(), signals, []byte(line)))
	}
	require.Contains(w, w.push(w.beta, fromHook...).Notices[0].Message, "WRK-001 wait")

	w.push(w.beta)
	require.Equal(w, earlier+"\n"+edited(later, "WRK-001", "WRK-003")+"\n", w.published(signals))
	require.Contains(w, w.published(hub.QueueDir+"/working/WRK-003.md"), "First")
	require.Contains(w, w.published(hub.QueueDir+"/pending/WRK-002.md"), "Needs WRK-003, not WRK-0010.")
	require.Equal(w, "WRK-003\n", w.beta.Read(hub.ActiveWRKFile))
	require.Empty(w, status(w.beta))
}
