package schedule

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

var windowsJob = Job{
	minute:  35,
	Command: []string{`C:\Program Files\hubsync.exe`, "-C", `D:\R&D hub\`, "push", "--state-only"},
}

func TestTheCatchUpTaskRepeatsHourlyAndQuotesItsPaths(t *testing.T) {
	document, err := xml.Marshal(taskFor(windowsJob))
	require.NoError(t, err)
	require.Contains(t, string(document),
		"<Repetition><Interval>PT1H</Interval><Duration>P1D</Duration></Repetition><StartBoundary>2020-01-01T00:35:00</StartBoundary>")
	require.Contains(t, string(document),
		`<Command>C:\Program Files\hubsync.exe</Command><Arguments>-C &#34;D:\R&amp;D hub\\&#34; push --state-only</Arguments>`)
}

func TestTheNightlyTaskRunsOnceAtTen(t *testing.T) {
	trigger := taskFor(Job{Nightly: true, Command: []string{"hubsync.exe", "nightly"}}).Trigger
	require.Equal(t, taskTrigger{Start: "2020-01-01T22:00:00", EveryDays: 1}, trigger)
}

func TestATaskIsInstalledShownAndRemoved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the real Task Scheduler is not a test's to change")
	}
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "schtasks"), []byte(`#!/bin/sh
case $1 in /Create) cp "$5" "$0.$3" ;; /Query) cat "$0.$3" ;; /Delete) rm "$0.$3" ;; esac
`), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	scheduler := tasks{name: "hubsync-test"}

	require.NoError(t, scheduler.Install(t.Context(), windowsJob))
	entry, err := scheduler.Installed(t.Context())
	require.NoError(t, err)
	require.Equal(t, windowsJob.Command[0], entry.Program)
	require.False(t, entry.Nightly)

	require.NoError(t, scheduler.Remove(t.Context()))
	entry, err = scheduler.Installed(t.Context())
	require.NoError(t, err)
	require.Nil(t, entry)
}
