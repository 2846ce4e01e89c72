package gitsync_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

// useRecentGit gives the machines the git and git-lfs in $HUBSYNC_TEST_GIT_DIR.
func (w *world) useRecentGit() {
	dir := os.Getenv("HUBSYNC_TEST_GIT_DIR")
	if dir == "" {
		w.Skip("skipped: HUBSYNC_TEST_GIT_DIR does not name a folder with a recent git and git-lfs")
	}
	for _, m := range w.Machines {
		m.Extra = append(m.Extra, pathWith(dir, filepath.Dir(m.Hubsync().Path)))
	}
}

// follow runs the commands that a next step quotes, by their number in it.
func (w *world) follow(m *fleettest.Machine, advice string, numbers ...int) {
	w.Helper()
	commands := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(advice, -1)
	for _, number := range numbers {
		require.Less(w, number, len(commands), advice)
		sh(m, commands[number][1])
	}
}

func TestASwitchThatHoldsTheLockKeepsItsBranchToItself(t *testing.T) {
	w := newStory(t)
	w.share(hub.ConfigFile, w.config("  lock_wait: 10m\n"))
	sh(w.beta, `git switch -qc topic; echo topic > slow.txt; git add .; git commit -qm Topic; git switch -q main
		mkdir -p .git/info; echo 'slow.txt filter=slow' > .git/info/attributes
		git config filter.slow.smudge 'touch ../switching; until test -e ../go; do sleep 0.05; done; cat'`)
	w.send(w.alpha, "code.txt", "theirs\n", daily, record("first", "theirs"))

	// The switch begins when hubsync has seen main and goes for the lock, and ends once that has failed.
	run := w.beta.Must(w.withGit(w.beta, `if [ "$3" = hubsync-hold ] && ! test -e ../switching; then
		"$git" switch -q topic >/dev/null 2>&1 </dev/null &
		until test -e ../switching; do sleep 0.05; done
		"$git" "$@"; code=$?; touch ../go; wait; exit $code
	fi`, "push", "--and-pull", "--json"))
	require.Contains(w, run, "it is on the branch topic")
	require.Equal(w, "topic", w.beta.Git("branch", "--show-current"))
	require.Empty(w, status(w.beta))
}

func TestABranchThatIsCreatedWhileFilesAreWrittenGetsNoneOfThem(t *testing.T) {
	w := newStory(t)
	w.send(w.alpha, "code.txt", "theirs\n", daily, record("first", "theirs"))
	w.beta.Must(w.withGit(w.beta, `if [ "$1" = read-tree ] && mkdir ../once 2>/dev/null; then
		env -u GIT_INDEX_FILE "$git" switch -qc topic
	fi`, "push", "--and-pull"))
	require.Equal(w, "topic", w.beta.Git("branch", "--show-current"))
	require.Empty(w, status(w.beta))
}

// git clean takes no lock, so nothing can keep it from an incoming file that the index does not have yet.
func TestACleanInTheMiddleOfAnUpdateLosesNoRecord(t *testing.T) {
	w := newStory(t)
	const incoming = hub.CorrectionsDir + "/2031-03-05.jsonl"
	w.send(w.alpha, incoming, record("first", "theirs"))
	w.beta.Must(w.withGit(w.beta, `env -u GIT_INDEX_FILE "$git" clean -fdq`, "pull"))
	require.Equal(w, " D "+incoming, status(w.beta))

	held := w.sync(w.beta, 3, "push").Held
	require.Len(w, held, 1)
	require.Contains(w, held[0].Next, "git restore")
	require.Equal(w, record("first", "theirs"), w.published(incoming))
	w.beta.Git("restore", incoming)
	require.Empty(w, w.sync(w.beta, 0, "push").Held)
}

func TestTheIndexIsLockedWhileFilesAreWrittenAndFreedWhenHubsyncIsKilled(t *testing.T) {
	w := newStory(t)
	w.send(w.alpha, "code.txt", "theirs\n")
	w.beta.Wait(w.withGit(w.beta,
		`case $1 in read-tree) test -f .git/index.lock && echo locked > ../seen; kill -KILL $PPID; exit 1; esac`, "pull"))
	require.Equal(w, "locked\n", w.beta.Read("../seen"))
	w.pull(w.beta)
	require.Empty(w, status(w.beta))
}

func TestAPushThatCannotUpdateLeavesNothingThatBlocksGitPull(t *testing.T) {
	for name, cause := range map[string]func(*world){
		"unpushed commit": func(w *world) { sh(w.beta, "echo mine > README.md; git commit -qam Mine") },
		"a file in the way": func(w *world) {
			w.send(w.alpha, "ignored.txt", "theirs\n")
			sh(w.beta, "mkdir -p .git/info; echo ignored.txt >> .git/info/exclude; echo mine > ignored.txt")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newStory(t)
			cause(w)
			w.hookRecords(w.beta, signals, "in a new file", secret)
			w.hookRecords(w.beta, daily, "in an old file")
			w.beta.Write(pattern, "[1]\n")
			w.beta.Write(candidates, "# Candidates\n\n- one\n")
			require.False(w, w.push(w.beta, "--state-only").UpToDate)
			require.Empty(w, status(w.beta))

			w.hookRecords(w.beta, signals, "later")
			require.Len(w, w.push(w.beta, "--state-only").Published, 1)
			w.beta.Git("pull", "--quiet", "--rebase")
			require.Equal(w, record("in a new file", "REDACTED", "later"), w.beta.Read(signals))
			require.Equal(w, record("first", "in an old file"), w.beta.Read(daily))
			require.Contains(w, sh(w.beta, "cat .git/hubsync/replaced/*"), secret)
		})
	}
}

func TestAPublishedItemDoesNotBlockGitPullEither(t *testing.T) {
	w := newStory(t)
	w.beta.MustRun("wrk", "new", "An old item")
	sh(w.beta, "echo mine > README.md; git commit -qam Mine")
	w.beta.MustRun("wrk", "new", "A new item")
	require.Contains(w, w.beta.MustRun("wrk", "done", "WRK-001"), "done/WRK-001.md")
	require.Empty(w, status(w.beta))
	w.follow(w.beta, w.lastRun(w.beta).Blocked.Next, 1)
	require.Empty(w, status(w.beta))
	require.FileExists(w, w.beta.Path(hub.QueueDir+"/pending/WRK-002.md"))
}

func TestAnUnattendedRunDoesNotRenewTheLeaseOfAForcePush(t *testing.T) {
	overBoth(t, func(w *world) {
		sh(w.beta, "echo mine > README.md; git commit -qam Mine")
		w.send(w.alpha, "code.txt", "a colleague's\n")
		w.hookRecords(w.beta, daily, "mine")
		w.push(w.beta, fromHook...)
		w.push(w.beta, "--state-only")

		require.Contains(w, sh(w.beta, "! git push --force-with-lease 2>&1"), "stale info")
		require.Equal(w, "a colleague's\n", w.published("code.txt"))

		w.sync(w.beta, 3, "pull")
		require.Equal(w, w.tip(), w.beta.Git("rev-parse", "origin/main"), "a person's own pull is a fetch")
	})
}

func TestTheNextRunFinishesACheckoutThatAFilterBrokeOff(t *testing.T) {
	w := newStory(t)
	w.share(".gitattributes", "*.bin filter=store\n", "big.bin", "old\n")
	sh(w.beta, `git config filter.store.clean cat; git config filter.store.required true
		git config filter.store.smudge 'test -e ../up || { echo the store is down >&2; exit 1; }; cat'`)
	w.send(w.alpha, "README.md", "new\n", "big.bin", "new\n", "code.txt", "new\n", daily, record("first", "theirs"))
	for range 2 {
		require.Contains(w, w.sync(w.beta, 3, "pull").Blocked.Message, "the store is down")
	}
	w.beta.Write("../up", "")
	w.pull(w.beta)
	require.Equal(w, "new\n", w.beta.Read("big.bin"))
	require.Empty(w, status(w.beta))
}

func TestTheNextRunFinishesAfterAFailedLFSDownload(t *testing.T) {
	w := newStory(t)
	w.useRecentGit()
	w.mayFallBack = true
	for _, m := range w.Machines {
		sh(m, "git lfs install; git remote set-url origin file://"+w.Remote)
	}
	sh(w.alpha, "git lfs track '*.bin'; echo old > big.bin; git add .; git commit -qm Old; git push -q")
	sh(w.beta, "git pull -q")
	sh(w.alpha, "echo new > big.bin; git commit -qam New; git push -q; mv ../origin.git/lfs ../away")

	require.Contains(w, w.sync(w.beta, 3, "pull").Blocked.Message, "smudge")
	sh(w.alpha, "rm -rf ../origin.git/lfs; mv ../away ../origin.git/lfs")
	w.pull(w.beta)
	require.Equal(w, "new\n", w.beta.Read("big.bin"))
	require.Empty(w, sh(w.beta, "git status --porcelain"))
}

func TestCommitsStayWhereGitPushWouldNotSendThemToTheHub(t *testing.T) {
	w := newStory(t)
	sh(w.beta, "echo mine > README.md; git commit -qam Mine; git init -q --bare ../fork; git remote add fork ../fork")
	for _, test := range []struct{ setting, value, reason string }{
		{"remote.pushDefault", "fork", "sends them to fork"},
		{"branch.main.pushRemote", "fork", "sends them to fork"},
		{"push.default", "nothing", "refuses them"},
		{"remote.origin.push", "HEAD:refs/for/main", "sends them to refs/for/main"},
	} {
		w.beta.Git("config", test.setting, test.value)
		w.beta.Append(daily, record(test.setting))
		require.Contains(w, w.sync(w.beta, 3, "push").NotReplayed.Message, test.reason)
		require.Contains(w, w.published(daily), test.setting)
		require.Equal(w, "# A hub\n", w.published("README.md"))
		w.beta.Git("config", "--unset", test.setting)
	}
	w.beta.Git("config", "push.default", "matching")
	require.Equal(w, []string{"Mine"}, w.push(w.beta).Replayed)
}

func TestACommitThatNeedsAnUnpushedSubmoduleStays(t *testing.T) {
	fleettest.NeedGit(t, "submodule")
	w := newStory(t)
	w.mayFallBack = true
	sh(w.beta, `git clone -q ../origin.git ../library; git -c protocol.file.allow=always submodule -q add ../library lib
		git -C lib commit -q --allow-empty -m Unpushed; git add .; git commit -qm 'Add lib'`)
	for _, setting := range [][2]string{{"submodule.recurse", "true"}, {"push.recurseSubmodules", "check"}} {
		w.beta.Git("config", setting[0], setting[1])
		require.Contains(w, w.fails(w.beta, "push"), "submodule")
		require.Empty(w, w.published(".gitmodules"))
	}
	w.beta.Append(daily, record("mine"))
	w.push(w.beta, "--state-only")
	require.Equal(w, record("first", "mine"), w.published(daily))
}

func TestAPrePushHookInTheConfigIsHonoured(t *testing.T) {
	w := newStory(t)
	w.useRecentGit()
	w.mayFallBack = true
	sh(w.beta, `git config hook.guard.event pre-push; git config hook.guard.command 'echo not today; false'
		echo mine > README.md; git commit -qam Mine`)
	require.Contains(w, w.fails(w.beta, "push"), "not today")
	require.Equal(w, "# A hub\n", w.published("README.md"))

	sh(w.beta, "git config hook.guard.command true")
	w.beta.Append(daily, record("mine"))
	before := w.beta.Git("rev-parse", "origin/main")
	w.push(w.beta, fromHook...)
	require.Equal(w, before, w.beta.Git("rev-parse", "origin/main"), "this git's push leaves it alone too")
}

func TestPausedCommandsAreSeenInAReftableRepository(t *testing.T) {
	w := newStory(t)
	w.useRecentGit()
	w.mayFallBack = true
	sh(w.beta, `cd ..; rm -rf beta; git clone -q --ref-format=reftable origin.git beta; cd beta
		git switch -qc side; echo side > README.md; git commit -qam Side; git switch -q main
		echo main > README.md; git commit -qam Main; git push -q`)
	w.send(w.alpha, daily, record("first", "theirs"))
	for _, test := range []struct{ command, start, end string }{
		{"cherry-pick", "! git cherry-pick side", "git cherry-pick --abort"},
		{"revert", "! git revert --no-edit side", "git revert --abort"},
		{"merge", "! git merge side", "git merge --abort"},
		{"bisect", "git bisect start", "git bisect reset"},
		{"`git am`", "! git format-patch -1 --stdout side | git am", "git am --abort"},
	} {
		before := sh(w.beta, "git rev-parse HEAD")
		sh(w.beta, test.start)
		require.Contains(w, w.sync(w.beta, 3, "pull").Blocked.Message, test.command+" is in progress")
		require.Equal(w, before, sh(w.beta, "git rev-parse HEAD"))
		sh(w.beta, test.end)
	}
	w.hookRecords(w.beta, daily, "mine")
	require.True(w, w.push(w.beta, "--state-only").UpToDate)
	require.Empty(w, sh(w.beta, "git status --porcelain"))
}

func TestTheAdviceForALeftoverRebaseFolderWorks(t *testing.T) {
	w := newStory(t)
	for _, folder := range []string{"rebase-merge", "rebase-apply"} {
		w.send(w.alpha, "code.txt", folder)
		sh(w.beta, "mkdir .git/"+folder)
		w.follow(w.beta, w.sync(w.beta, 3, "pull").Blocked.Next, 0, 1)
		require.Equal(w, folder, w.beta.Read("code.txt"))
	}
}

func TestAPartialCloneCatchesUpInAFewFetches(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			w := newStory(t)
			w.mayFallBack = true
			w.Origin().Git("config", "uploadpack.allowFilter", "true")
			sh(w.beta, "cd ..; rm -rf beta; git clone -q --filter="+filter+" file://$PWD/origin.git beta")
			sh(w.alpha, fmt.Sprintf(`for i in $(seq 40); do
				echo "{\"id\":$i}" >> %s; echo $i > %s/$i.jsonl; git add .; git commit -qm $i; done; git push -q`,
				daily, hub.CorrectionsDir))
			w.hookRecords(w.beta, daily, "mine")
			require.True(w, w.push(w.beta).UpToDate)
			require.Equal(w, 42, strings.Count(w.published(daily), "\n"))
			require.LessOrEqual(w, len(strings.Fields(sh(w.beta, "ls .git/objects/pack/*.pack"))), 8)
		})
	}
}

func TestAFileNamedLikeOneOfGitsOwnIsNoObstacle(t *testing.T) {
	overBoth(t, func(w *world) {
		w.share("config", "mine\n", "HEAD", "mine\n", "main", "mine\n")
		w.beta.MustRun("wrk", "new", "An item")
		require.Contains(w, w.Origin().Git("ls-tree", "-r", "--name-only", "main"), "WRK-001")
		require.Empty(w, status(w.beta))
	})
}
