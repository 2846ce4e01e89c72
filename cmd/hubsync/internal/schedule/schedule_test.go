package schedule

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
)

var windowsJob = Job{
	minute:  35,
	Command: []string{`C:\Program Files\hubsync.exe`, "-C", `D:\R&D hub\`, "push", "--state-only"},
}

func TestTheCatchUpTaskRepeatsHourlyStartsHubsyncItselfAndQuotesItsPaths(t *testing.T) {
	document, err := xml.Marshal(taskFor(windowsJob))
	require.NoError(t, err)
	require.Contains(t, string(document), "<Repetition><Interval>PT1H</Interval><Duration>P1D</Duration></Repetition>"+
		"<StartBoundary>2020-01-01T00:35:00</StartBoundary>")
	require.Contains(t, string(document), `<Command>&#34;C:\Program Files\hubsync.exe&#34;</Command>`+
		`<Arguments>-C &#34;D:\R&amp;D hub\\&#34; push --state-only</Arguments>`)
}

func TestTheNightlyTaskRunsOnceAtTen(t *testing.T) {
	trigger := taskFor(Job{Nightly: true, Command: []string{"hubsync.exe", "nightly"}}).Trigger
	require.Equal(t, taskTrigger{Start: "2020-01-01T22:00:00", EveryDays: 1}, trigger)
}

// standIn puts a shell script on the PATH, ahead of the scheduler's own program.
func standIn(t *testing.T, program, script string) {
	if runtime.GOOS == "windows" {
		t.Skip("the real Task Scheduler is not a test's to change")
	}
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// requireLifeCycle takes a scheduler from a primary's jobs to a contributor's, and then to none.
func requireLifeCycle(t *testing.T, s scheduler, program string) {
	hourly := Job{minute: 35, Command: []string{program, "-C", "/srv/$R&D 100% hub", "push", "--state-only"}}
	nightly := Job{Nightly: true, Command: []string{program, "-C", "/srv/hub", "nightly"}}
	for _, jobs := range [][]Job{{nightly, hourly}, {hourly}, {hourly}, nil} {
		require.NoError(t, s.install(t.Context(), jobs))
		entries, err := s.installed(t.Context())
		require.NoError(t, err)
		require.Len(t, entries, len(jobs))
		for i, entry := range entries {
			require.Equal(t, program, entry.Program)
			require.Equal(t, jobs[i].Nightly, entry.Nightly)
			require.NoError(t, s.stopped(t.Context()))
		}
	}
}

func TestTasksFollowTheMachinesRole(t *testing.T) {
	standIn(t, "schtasks", `case $1 in /Create) cp "$5" "$0.$3" ;; /Query) cat "$0.$3" ;; /Delete) rm "$0.$3" ;; esac`)
	requireLifeCycle(t, tasks{"hubsync-test"}, `C:\Program Files\hubsync.exe`)
}

func TestLaunchAgentsFollowTheMachinesRole(t *testing.T) {
	standIn(t, "launchctl", `case $1 in
bootstrap) mkdir "$0.$(basename "$3" .plist)" ;; bootout) rmdir "$0.${2##*/}" ;;
print) case $2 in */*/*) test -d "$0.${2##*/}" ;; esac ;; esac`)
	agents := launchd{"hubsync-test", t.TempDir(), 0}
	requireLifeCycle(t, agents, "/Users/me/R&D <tools>/hubsync")
	require.ErrorContains(t, agents.stopped(t.Context()), "not loaded")
	require.Contains(t, agentFor("a", Job{Nightly: true}),
		"<key>Hour</key><integer>22</integer><key>Minute</key><integer>0</integer>")
}

func TestSystemdTimersFollowTheMachinesRole(t *testing.T) {
	standIn(t, "systemctl", `case $2 in
enable) touch "$0.$4" "$0.$5" ;; disable) rm -f "$0.$4" ;; is-active) test -e "$0.$3" ;; esac`)
	standIn(t, "loginctl", "echo Linger=yes")
	t.Setenv("XDG_CONFIG_HOME", "")
	timers := systemd{"hubsync-test", t.TempDir()}
	requireLifeCycle(t, timers, `/opt/100% "mine"/hubsync`)
	require.ErrorContains(t, timers.stopped(t.Context()), "not running")
	require.Contains(t, serviceUnit(Job{Command: []string{"/bin/hubsync", "-C", `/srv/$a%b\c`}}),
		`ExecStart="/bin/hubsync" "-C" "/srv/$$a%%b\\c"`)
}

var primarysJobs = []Job{{Nightly: true, Command: []string{"hubsync"}}, {Command: []string{"hubsync"}}}

func TestATaskKeepsLettersThatTheConsolesCodePageChangesOrLacks(t *testing.T) {
	// This prints é as code page 850 does, and no other letter beyond ASCII.
	standIn(t, "schtasks", `case $1 in /Create) cp "$5" "$0.$3" ;; /Delete) rm "$0.$3" ;;
/Query) test -e "$0.$3" && tail -c +3 "$0.$3" | tr -d '\000' | tr '\351\200-\350' '\202?' ;; esac`)
	requireLifeCycle(t, tasks{"hubsync-test"}, `C:\Users\José Ñ\bin\hubsync.exe`)
}

func TestALaunchAgentIsLoadedOnceItsFormerSelfHasStopped(t *testing.T) {
	standIn(t, "launchctl", `case $1 in
bootstrap) name=$0.$(basename "$3" .plist); mkdir "$name.refused" && exit 5; mkdir "$name" ;;
print) case $2 in */*/*) test -d "$0.${2##*/}" ;; esac ;; esac`)
	agents := launchd{"hubsync-test", t.TempDir(), launchdKillsWithin}
	require.NoError(t, agents.install(t.Context(), primarysJobs))
	require.NoError(t, agents.stopped(t.Context()))
}

func TestALaunchAgentThatNeverLoadsIsNamed(t *testing.T) {
	standIn(t, "launchctl", `case "$*" in *-hourly*) echo 'Bootstrap failed: 5' >&2; exit 5 ;; esac`)
	agents := launchd{"hubsync-test", t.TempDir(), time.Millisecond}
	require.ErrorContains(t, agents.install(t.Context(), primarysJobs), "Bootstrap failed: 5")
	require.ErrorContains(t, agents.stopped(t.Context()), "hubsync-test-hourly is not loaded")
}

func TestAFolderThatMacOSGuardsIsNamed(t *testing.T) {
	folders := []string{"/Users/me/Documents/hub", "/Users/me/Documents-old/archive"}
	notices := GuardedFolders("darwin", "/Users/me", folders...)
	require.Len(t, notices, 1)
	require.Contains(t, notices[0].Message, "out of /Users/me/Documents, which holds /Users/me/Documents/hub")
	require.Empty(t, GuardedFolders("linux", "/Users/me", folders...))
}

func TestThePrimarysTimersMustOutlastALogout(t *testing.T) {
	standIn(t, "systemctl", "")
	standIn(t, "loginctl", "echo Linger=no")
	t.Setenv("XDG_CONFIG_HOME", "")
	timers := systemd{"hubsync-test", t.TempDir()}
	require.NoError(t, timers.install(t.Context(), primarysJobs))
	require.Contains(t, hint.Next(timers.stopped(t.Context())), "loginctl enable-linger")
	require.NoError(t, timers.install(t.Context(), primarysJobs[1:]))
	require.NoError(t, timers.stopped(t.Context()))
}
