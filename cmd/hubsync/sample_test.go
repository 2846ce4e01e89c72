package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
)

// storyFleet returns a fleet that runs the same binary as the stories.
func storyFleet(t *testing.T, names ...string) *fleettest.Fleet {
	f := fleettest.New(t, names...)
	var err error
	f.Binary, err = exec.LookPath("hubsync")
	require.NoError(t, err)
	return f
}

// The sample is two months of a real hub, kept beside the project. Its figures were counted by an independent script.
func TestARealHubGoesAroundTheLoopOverOpenSSH(t *testing.T) {
	sample, err := filepath.Abs("../../../shared/samples/hub.tar.gz")
	require.NoError(t, err)
	if _, err := os.Stat(sample); err != nil {
		t.Skip("there is no sample hub beside the project")
	}
	fleettest.NeedOpenSSH(t)
	t.Parallel()

	f := storyFleet(t, "alpha", "beta")
	alpha, beta := f.Machines[0], f.Machines[1]
	alpha.Now = time.Date(2026, time.March, 26, 0, 0, 0, 0, time.UTC)
	alpha.Must(alpha.Command("tar", "xzf", sample, "--strip-components=1"))
	alpha.Commit("Bring in the hub")
	alpha.Write(".claude/state/candidates/script-candidates.md",
		"- **Regenerate the tide tables** — 4 occurrences (session: s1)\n")
	beta.Write(".claude/state/sessions/session_20260325.jsonl", "{}\n")
	beta.ServeOpenSSH().Authorize(alpha)

	require.Contains(t, alpha.Run("push").Stderr, ".gitignore:1", "the hub's own .gitignore hides its state")
	alpha.MustRun("init")
	alpha.Append(".claude/hubsync.yaml", "machines:\n  beta: {ssh: beta, root: "+beta.Dir+"}\n")
	alpha.Git("add", ".claude/hubsync.yaml", ".claude/settings.json", ".gitignore", ".gitattributes")
	alpha.Git("commit", "--quiet", "--message", "Set up hubsync")
	alpha.MustRun("push")

	queue := gjson.Parse(alpha.Run("wrk", "check", "--json").Stdout)
	require.Equal(t, `[1199,5131,5130,42]`, queue.Get("[files,highest_id,last_id,duplicates.#]").Raw)
	night := gjson.Parse(alpha.MustRun("nightly", "--json"))
	require.Equal(t, `[60,8319,0]`, night.Get("sources.corrections.[files,records,damaged]").Raw)
	require.Equal(t, `[375,10070,1]`, night.Get("sources.session-signals.[files,records,damaged]").Raw)
	require.Equal(t, `[641,1773,2229,272,1350]`, night.Get("corrections_per_week|@ugly").Raw)
	require.Equal(t, "WRK-5132", night.Get("created.0.id").Str)
	require.Equal(t, "{}\n", alpha.Read(".claude/state/sessions-archive/beta/hub/session_20260325.jsonl"))
	require.Empty(t, alpha.Git("status", "--porcelain"))

	fresh := f.Clone("gamma")
	require.Contains(t, fresh.Read(night.Get("report").Str), "WRK-5132")
	require.Contains(t, fresh.Read(night.Get(`created.#(title%"*tide tables*").path`).Str), "Occurrence count: 4")
}
