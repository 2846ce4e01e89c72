package gitsync_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
)

const droppedItem = hub.QueueDir + "/pending/WRK-001.md"

// forcePushOverBeta has beta publish a record and an item, which alpha then overwrites.
func (w *world) forcePushOverBeta() {
	w.send(w.beta, droppedItem, "an item\n")
	w.beta.Append(daily, record("dropped"))
	w.push(w.beta)
	sh(w.alpha, "echo theirs > code.txt; git commit -qam Instead; git push -q --force")
}

func (w *world) requireNamesTheLoss(message string) {
	w.Helper()
	require.Contains(w, message, "1 record in "+daily)
	require.Contains(w, message, "the work item "+droppedItem)
}

func adviceIn(stderr string) string {
	_, advice, _ := strings.Cut(stderr, "next: ")
	return advice
}

func TestWhatAForcePushDroppedIsNamedAndCanBePublishedAgain(t *testing.T) {
	overBoth(t, func(w *world) {
		w.forcePushOverBeta()
		said := w.fails(w.beta, "pull")
		w.requireNamesTheLoss(said)
		w.follow(w.beta, adviceIn(said), 0, 1, 2)
		require.Empty(w, w.push(w.beta).Warnings())
		require.Equal(w, record("first", "dropped")+"an item\ntheirs\n",
			w.published(daily)+w.published(droppedItem)+w.published("code.txt"))
	})
}

func TestALossThatTheUsersOwnPullAcceptedIsStillToldOnce(t *testing.T) {
	w := newStory(t)
	w.forcePushOverBeta()
	w.beta.Git("pull", "--quiet", "--rebase")
	w.push(w.beta, fromHook...)
	w.requireNamesTheLoss(w.lastRun(w.beta).Problems()[0].Message)

	w.requireNamesTheLoss(w.pull(w.beta).Notices[0].Message)
	require.Empty(w, w.push(w.beta).Warnings())
	require.Empty(w, w.lastRun(w.beta).Problems())
	require.Equal(w, record("first"), w.published(daily))
}

func TestAMachineOnATopicBranchDoesNotPublishAPurgedRecordAgain(t *testing.T) {
	w := newStory(t)
	w.forcePushOverBeta()
	sh(w.beta, "git switch -qc topic; echo mine > topic.txt; git add .; git commit -qm Topic; git fetch -q")
	w.hookRecords(w.beta, signals, "new")
	w.fails(w.beta, "push", "--state-only")

	// Also a clone in which hubsync has never seen the old history.
	w.beta.Git("update-ref", "-d", "refs/hubsync/fetched/origin/main")
	said := w.fails(w.beta, "push", "--state-only")
	w.requireNamesTheLoss(said)
	w.follow(w.beta, adviceIn(said), 0)
	w.push(w.beta, "--state-only")
	require.Equal(w, record("first", "new"), w.published(daily)+w.published(signals))
	require.Equal(w, "mine\n", w.beta.Read("topic.txt"))
}

func TestARewriteStopsAMachineWhoseCheckoutNeverHadTheRecord(t *testing.T) {
	w := newStory(t)
	w.keep(w.beta, daily, "dropped")
	w.push(w.beta, fromHook...)
	sh(w.alpha, "git commit -q --allow-empty -m Instead; git push -q --force")

	said := w.fails(w.beta, append([]string{"push"}, fromHook...)...)
	require.Contains(w, said, "1 record in "+daily)
	w.follow(w.beta, adviceIn(said), 0, 1, 2)
	w.push(w.beta, fromHook...)
	require.Equal(w, record("first", "dropped"), w.published(daily))
}

func TestAShallowFetchIsNoRewrite(t *testing.T) {
	w := newStory(t)
	w.mayFallBack = true
	w.push(w.beta)
	w.send(w.alpha, "code.txt", "one\n")
	w.send(w.alpha, "code.txt", "two\n")
	sh(w.beta, "git fetch -q --depth 1; git reset -q --hard origin/main")
	w.hookRecords(w.beta, daily, "mine")
	require.Empty(w, w.push(w.beta).Warnings())
	require.Equal(w, record("first", "mine"), w.published(daily))
}

func TestPushSaysWhenARevertRemovesRecords(t *testing.T) {
	w := newStory(t)
	w.beta.Append(daily, record("swept", "up"))
	w.beta.Write("code.txt", "mine\n")
	w.beta.Commit("Change the code")
	w.push(w.beta)
	w.beta.Git("revert", "--no-edit", "HEAD")
	notices := w.push(w.beta).Notices
	require.Len(w, notices, 1)
	require.Contains(w, notices[0].Message, "removes 2 records from "+daily)
	w.follow(w.beta, notices[0].Next, 0)
}

func TestTwoClonesWithOneNameAndPathConflictLikeAnyOthers(t *testing.T) {
	w := newStory(t)
	w.share(scores, table)
	w.push(w.beta)
	sh(w.beta, "cp -a ../beta ../twin")
	w.beta.Write(scores, edited(table, "a: 1", "a: 2"))
	w.push(w.beta)

	sh(w.alpha, "rm -rf ../beta; mv ../twin ../beta")
	w.beta.Write(scores, edited(table, "a: 1", "a: 3"))
	require.Equal(w, []string{scores}, w.push(w.beta).Conflicts)
	require.Equal(w, edited(table, "a: 1", "a: 2"), w.published(scores))
}

func TestAPushURLThatLeadsElsewhereIsNamed(t *testing.T) {
	w := newStory(t)
	w.mayFallBack = true
	sh(w.beta, "git clone -q --bare ../origin.git ../fork.git; git config remote.origin.pushurl ../fork.git")
	w.beta.Append(daily, record("mine"))
	w.push(w.beta)
	require.Contains(w, w.fails(w.beta, "pull"), "remote.origin.pushurl")
}
