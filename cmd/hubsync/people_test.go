package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hubsync/internal/dev/fleettest"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// The sample is six people's real sessions, kept beside the project. An independent script counted them.
func TestRealSessionsAreCountedAndStayPrivate(t *testing.T) {
	fleettest.Need(t, "tar")
	sample, err := filepath.Abs("../../../shared/samples/real-sessions.tar.xz")
	require.NoError(t, err)
	if _, err := os.Stat(sample); err != nil {
		t.Skip("there are no real sessions beside the project")
	}
	t.Parallel()
	people := t.TempDir()
	require.NoError(t, exec.CommandContext(t.Context(), "tar", "xf", sample, "-C", people, "--strip-components=1").Run())

	for name, want := range map[string]struct {
		sessions, calls int64
		lastDay         string
	}{
		"a": {98, 3493, "2026-03-02"}, "b": {66, 4952, "2026-02-26"}, "c": {40, 4965, "2026-02-22"},
		"d": {48, 4025, "2026-08-01"}, "e": {68, 8042, "2026-02-16"}, "f": {24, 843, "2026-02-10"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := storyFleet(t, "alpha")
			alpha := f.Machines[0]
			lastDay, err := time.Parse(time.DateOnly, want.lastDay)
			require.NoError(t, err)
			alpha.Now = lastDay.AddDate(0, 0, 2)
			require.NoError(t, os.Rename(filepath.Join(people, name), filepath.Join(alpha.Home, ".claude")))
			alpha.MustRun("init")
			alpha.Commit("Set up hubsync")
			alpha.MustRun("push")
			alpha.MustRun("archive", "pull")

			alpha.MustRun("nightly")
			history := f.Origin().Git("log", "--all", "--patch")
			require.Regexp(t, `Left out: \d+ private sessions`, history)
			require.NotRegexp(t, `/Users/|[A-Z]:[/\\]+\w|\.golangci|\brtk\b`, history)
			transcripts, err := filepath.Glob(filepath.Join(alpha.Home, ".claude/projects/*/*.jsonl"))
			require.NoError(t, err)
			for _, file := range transcripts {
				require.NotContains(t, history, strings.TrimSuffix(filepath.Base(file), ".jsonl"))
				require.NotContains(t, history, filepath.Base(filepath.Dir(file)))
			}

			// With the live folder gone, these are the archive's.
			require.NoError(t, os.RemoveAll(filepath.Join(alpha.Home, ".claude")))
			learned := gjson.Parse(alpha.MustRun("insights", "--all-history", "--json"))
			require.Equal(t, want.sessions, learned.Get("sessions").Int())
			require.Equal(t, want.calls, learned.Get("calls").Int())
			leftOut := gjson.Get(alpha.MustRun("learn", "--all-history", "--dry-run", "--json"), "private_sessions")
			require.Equal(t, want.sessions, leftOut.Int())
		})
	}
}
