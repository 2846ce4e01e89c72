package gitsync_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
)

func (w *world) allAtOnce(commands []*exec.Cmd) {
	results := make([]fleettest.Result, len(commands))
	var running sync.WaitGroup
	for i, cmd := range commands {
		running.Go(func() { results[i] = w.alpha.Wait(cmd) })
	}
	running.Wait()
	for _, result := range results {
		require.Zero(w, result.Code, result.Stderr)
	}
}

func TestManyMachinesPushToOneFileAtOnce(t *testing.T) {
	overBoth(t, func(w *world) {
		// Races cost more over git, which connects anew for each attempt.
		for len(w.Machines) < map[string]int{hub.TransportAuto: 16, hub.TransportGit: 6}[w.transport] {
			w.join(fmt.Sprint("machine", len(w.Machines)))
		}
		if w.transport == hub.TransportAuto {
			w.throughSSH(w.Origin().ServeSSH(), w.Machines...)
		}
		want := record("first")
		var pushes []*exec.Cmd
		for _, m := range w.Machines {
			m.Append(daily, record(m.Name))
			want, pushes = want+record(m.Name), append(pushes, m.Hubsync("push"))
		}
		w.allAtOnce(pushes)
		requireLines(w, want, w.published(daily))
		for _, m := range w.Machines {
			require.Empty(w, status(m))
		}
	})
}

func TestRunsOnOneCheckoutTakeTurns(t *testing.T) {
	overOne(t, func(w *world) {
		w.send(w.alpha, daily, record("first", "theirs"))
		w.beta.Append(daily, record("mine"))
		w.allAtOnce(
			[]*exec.Cmd{
				w.beta.Hubsync("push"),
				w.beta.Hubsync("pull"),
				w.beta.Hubsync("push", "--state-only", "--from-hook"),
				w.beta.Hubsync("push"),
			},
		)
		require.Equal(w, record("first", "theirs", "mine"), w.published(daily))
		require.Empty(w, status(w.beta))
	})
}

func TestAWriterThatTakesNoLockLosesNoLine(t *testing.T) {
	fleettest.NeedUnix(t, "replacing a file that is open")
	overOne(t, func(w *world) {
		// One line opens the file anew, and the next goes through a descriptor from before every swap.
		writer := w.beta.Command("sh", "-c", `exec 3>>`+daily+`; i=0
			until test -e ../stop; do i=$((i+1)); echo "{\"id\":\"new$i\"}" >> `+daily+`
				echo "{\"id\":\"old$i\"}" >&3; sleep 0.002; done; echo $i > ../lines`)
		require.NoError(w, writer.Start())
		stop := sync.OnceValue(func() error { w.beta.Write("../stop", ""); return writer.Wait() })
		defer func() { _ = stop() }()
		want := record("first")
		for round := range 8 {
			line := record(fmt.Sprint("theirs", round))
			w.alpha.Append(daily, line)
			want += line
			w.push(w.alpha)
			require.True(w, w.push(w.beta, "--and-pull").UpToDate)
		}
		require.NoError(w, stop())
		w.push(w.beta)

		lines, err := strconv.Atoi(strings.TrimSpace(w.beta.Read("../lines")))
		require.NoError(w, err)
		for i := 1; i <= lines; i++ {
			want += record(fmt.Sprint("new", i), fmt.Sprint("old", i))
		}
		requireLines(w, want, w.published(daily))
		require.Empty(w, status(w.beta))
	})
}

// faults breaks a push that has everything to do, in one way after another until
// it gets through, and requires the next run to finish the job each time.
func (w *world) faults(broken func(n int) (gotThrough bool)) {
	w.share(scores, table, "gone.txt", "old\n")
	w.alpha.Git("rm", "--quiet", "gone.txt")
	w.send(w.alpha, daily, record("first", "theirs"), "new.txt", "theirs\n", scores, edited(table, "a: 1", "a: 2"))
	w.beta.Append(daily, record("committed"))
	w.beta.Write("code.txt", "mine\n")
	w.beta.Commit("Mine")
	w.beta.Append(daily, record(secret))
	w.beta.Write(signals, record(strings.Repeat("long ", 300)))
	w.beta.Write(scores, edited(table, "e: 1", "e: 2"))
	w.beta.Write("README.md", "my edit\n")
	sh(w.beta, "cd ..; mkdir start; cp -a beta origin.git start")

	for n, gotThrough := 1, false; !gotThrough; n++ {
		require.Less(w, n, 100)
		require.NoError(w, os.RemoveAll(filepath.Join(w.Dir, "finished")))
		w.alpha.Must(w.alpha.Command("sh", "-ec", "cd ..; mkdir finished; mv beta origin.git finished; cp -a start/* ."))
		gotThrough = broken(n)
		if n%2 == 0 {
			// The world moves on before the next run.
			sh(
				w.Origin(),
				`export GIT_INDEX_FILE=moved; git read-tree main
					git update-index --cacheinfo 100644,$(echo later | git hash-object -w --stdin),new.txt
				git update-ref refs/heads/main $(git commit-tree -p main -m Later $(git write-tree))`,
			)
		}
		result := w.push(w.beta, "--and-pull")
		require.Empty(w, result.Warnings(), "fault %d", n)
		require.Equal(
			w,
			record("first", "theirs", "committed", "REDACTED")+edited(table, "a: 1", "a: 2", "e: 1", "e: 2")+"1\n M README.md",
			sh(
				w.beta,
				`test $(git rev-parse HEAD) = $(git -C ../origin.git rev-parse main)
					git fsck --strict 2>&1 | grep -v dangling || true
				cat `+daily+" "+scores+`; git log --format=%s | grep -c Mine; git status --porcelain`,
			),
			"fault %d",
			n,
		)
	}
}

func TestKilledAtAnyStepTheNextRunFinishes(t *testing.T) {
	overBoth(t, func(w *world) {
		w.faults(func(n int) bool {
			return w.beta.Wait(w.withGit(w.beta, killAt(w.faultStep(n)), "push")).Code == 0
		})
	})
}

// killAt ends hubsync, which is the wrapper's parent, when it is about to run git for the nth time.
func killAt(n int) string { return fmt.Sprintf(`test $step != %d || { kill -KILL $PPID; exit 1; }`, n) }

func TestAKilledUpdateThatCannotBeFinishedLeavesNothingInGitsWay(t *testing.T) {
	w := newStory(t)
	w.share("old.txt", "as it was\n", "edited.txt", "as it was\n")
	w.send(w.alpha, "new.txt", "theirs\n", "old.txt", "theirs\n", "edited.txt", "theirs\n")
	w.beta.Wait(w.withGit(w.beta, `case "$*" in *read-tree*) "$git" "$@"; kill -KILL $PPID; exit 1;; esac`, "pull"))
	require.Equal(w, "theirs\n", w.beta.Read("new.txt"))
	isFree := func() bool { return !files.Exists(w.beta.Path(".git/index.lock")) }
	require.Eventually(w, isFree, time.Minute, time.Millisecond)
	sh(w.beta, "echo mine > mine.txt; git add mine.txt; git commit -qm Mine; echo mine >> edited.txt")

	require.Contains(w, w.sync(w.beta, 3, "pull").Blocked.Message, "unpushed commits")
	require.Equal(w, " M edited.txt", status(w.beta))
	require.Equal(w, "theirs\nmine\n", w.beta.Read("edited.txt"))
	sh(w.beta, "git restore edited.txt; git pull -q --rebase")
	require.Equal(w, "theirs\ntheirs\n", w.beta.Read("new.txt")+w.beta.Read("old.txt"))
}

var faultStride = flag.Int("fault-stride", 4, "break every nth git command; make soak tries them all")

// faultStep returns which git command the nth fault breaks.
func (w *world) faultStep(n int) int {
	if w.transport == hub.TransportGit && *faultStride > 1 {
		n *= 3 // most steps are the same over both transports
	}
	return n * *faultStride
}

func TestAfterAnyFailingGitTheNextRunFinishes(t *testing.T) {
	overBoth(t, func(w *world) {
		w.mayFallBack = true
		w.faults(func(n int) bool {
			// These are the steps between those at which a run is killed.
			step := w.faultStep(n) - *faultStride/2
			fail := fmt.Sprintf(`test $step != %d || { touch .git/hit; echo fatal: no space left >&2; exit 128; }`, step)
			run := w.beta.Wait(w.withGit(w.beta, fail, "push"))
			require.Contains(w, []int{0, 1, 3}, run.Code, run.Stderr)
			_, err := os.Stat(w.beta.Path(".git/hit"))
			return err != nil
		})
	})
}

func TestAfterAFailingWriteTheNextRunFinishes(t *testing.T) {
	fleettest.NeedUnix(t, "ulimit")
	overOne(t, func(w *world) {
		w.faults(func(n int) bool {
			// Only hubsync's own writes fail. Its gits get the limit lifted.
			limited := w.withGit(w.beta, "ulimit -S -f unlimited", "push")
			limited.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -S -f %d; exec "$@"`, n-1), "sh"}, limited.Args...)
			limited.Path = "/bin/sh"
			run := w.beta.Wait(limited)
			require.Contains(w, []int{0, 1}, run.Code, run.Stderr)
			return run.Stderr == ""
		})
	})
}

func TestCtrlCLetsAnUpdateFinishOnceItsFilesAreWritten(t *testing.T) {
	fleettest.NeedUnix(t, "signals")
	w := newStory(t)
	w.send(w.alpha, "new.txt", "theirs\n", daily, record("first", "theirs"))
	w.beta.Wait(w.withGit(w.beta, `if test "$1" = symbolic-ref -a -e new.txt; then kill -INT $PPID; fi`, "pull"))
	require.Equal(w, w.tip(), w.beta.Git("rev-parse", "HEAD"))
	require.Empty(w, status(w.beta))
}
