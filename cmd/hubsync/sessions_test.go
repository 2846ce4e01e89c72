package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

func newTranscript(t *testing.T, m *fleettest.Machine, id, dir string) *fleettest.Transcript {
	return fleettest.NewTranscript(t, m.Home, id, dir, m.Now)
}

func TestTheIndexSurvivesAKillAndParallelUse(t *testing.T) {
	t.Parallel()
	m := storyFleet(t, "alpha").Machine("alpha")
	// Enough for a progress line, which tells that the writing has begun.
	const sessions = 22
	for i := range sessions {
		newTranscript(t, m, fmt.Sprint("s", i), "/srv/tides").Run("cat", "tide"+strings.Repeat(" ", 1<<20))
	}
	killed := m.Hubsync("sessions", "list")
	progress, err := killed.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, killed.Start())
	line, err := bufio.NewReader(progress).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, line, "indexing sessions")
	require.NoError(t, killed.Process.Kill())
	_ = killed.Wait()

	var users sync.WaitGroup
	for range 3 {
		users.Go(func() {
			assert.EqualValues(t, sessions, gjson.Get(m.Run("sessions", "search", "tide", "--json").Stdout, "total").Int())
		})
		users.Go(func() {
			assert.EqualValues(t, sessions*2000, gjson.Get(m.Run("cost", "--json").Stdout, "total.output_tokens").Int())
		})
	}
	users.Wait()

	require.NoError(t, filepath.Walk(m.Hub().CacheDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" {
			assert.Zero(t, info.Mode().Perm()&0o077, "others can read %s", path)
		}
		return err
	}))
}

// onTerminal prepares a command line whose streams are a terminal.
func onTerminal(t *testing.T, m *fleettest.Machine, command string) *exec.Cmd {
	if _, err := exec.LookPath("script"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs util-linux's script for a terminal")
	}
	return m.Command("script", "--quiet", "--return", "--command", command, os.DevNull)
}

func TestOnATerminalASessionGoesThroughThePager(t *testing.T) {
	t.Parallel()
	m := storyFleet(t, "alpha").Machine("alpha")
	newTranscript(t, m, "s1", "/srv/tides").Prompt("low tide").Reply(strings.Repeat("water\n", 50_000))
	// This pager ends long before the text does, as a reader who has seen enough would.
	m.Extra = []string{"PAGER=sed 's/^/paged: /; 5q'"}
	shown := m.Must(onTerminal(t, m, "hubsync sessions show s1"))
	require.Contains(t, shown, "paged:         low tide")
	require.NotContains(t, shown, "water")
}

func TestDuckDBTurnsAnExportIntoParquetWithTheSameTotals(t *testing.T) {
	duckdb, err := exec.LookPath(cmp.Or(os.Getenv("HUBSYNC_TEST_DUCKDB"), "duckdb"))
	if err != nil {
		t.Skip("needs DuckDB; put it on the PATH, or name it in HUBSYNC_TEST_DUCKDB")
	}
	t.Parallel()
	m := storyFleet(t, "alpha").Machine("alpha")
	first := newTranscript(t, m, "s1", "/srv/tides").Prompt("say \"潮\"\n").Run("date", "noon").Reply("It is noon.")
	newTranscript(t, m, "s1/agent-a", "/srv/tides").Reply("Indeed.")
	m.Write(filepath.Join(filepath.Dir(first.Path), "0f0f0f0f-0000-4000-8000-000000000000.jsonl"), m.Read(first.Path))

	m.Write("events.jsonl", m.MustRun("sessions", "export"))
	totals := m.Must(m.Command(duckdb, "-csv", "-noheader", "-c", `
		COPY (FROM read_json('events.jsonl')) TO 'events.parquet';
		SELECT count(*), sum(input_tokens), sum(output_tokens), round(sum(usd), 2) FROM 'events.parquet'`))
	require.Equal(t, "8,30000,6000,0.3", totals)
	require.Equal(t, "[30000,6000]", gjson.Get(m.MustRun("cost", "--json"), "total.[input_tokens,output_tokens]").Raw)
}
