package nightly

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/pipeline"
)

func TestTheReportPricesOnlySessionsThatMayBePublished(t *testing.T) {
	root := t.TempDir()
	write := func(name, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	write(hub.ConfigFile, "version: 1\nprimary: alpha\nmachines: {beta: {root: /srv/hub}}\n")
	for id, session := range map[string]struct {
		dir     string
		daysAgo int
	}{
		"now": {"/srv/hub", 1}, "before": {"/srv/hub", 8}, "again": {"/srv/hub", 9},
		"private": {"/srv/acme", 1}, "forgotten": {"/srv/hub", 1},
	} {
		write(hub.ArchiveDir+"/beta/transcripts/p/"+id+".jsonl", fmt.Sprintf(
			`{"type":"assistant","sessionId":%q,"uuid":%[1]q,"cwd":%q,"timestamp":%q,"message":{"id":%[1]q,`+
				`"role":"assistant","model":"claude-sonnet-4-5","usage":{"output_tokens":100000},"content":[]}}`+"\n",
			id, session.dir, fleettest.Start.AddDate(0, 0, -session.daysAgo).Format(time.RFC3339)))
	}
	env := hub.Env{Hostname: "alpha", Home: t.TempDir(), Now: func() time.Time { return fleettest.Start }}
	require.NoError(t, project.Forget(env, "forgotten"))
	h, err := hub.Open(root, env)
	require.NoError(t, err)

	result, _, err := Learn(t.Context(), h, pipeline.Options{})
	require.NoError(t, err)
	assert.Contains(t, result.Report.Markdown(), "Spending at list prices: $1.50 this week, $3.00 last week")
}
