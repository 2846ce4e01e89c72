package retention_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/gitsync"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/session/retention"
	"hubsync/internal/session/transcript"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// laptop has one transcript of so many days ago, below a folder of its home.
func laptop(t *testing.T, claudeDir string, age int) *fleettest.Machine {
	m := fleettest.New(t, "laptop").Machine("laptop")
	m.Write(hub.ConfigFile, "version: 1\nprimary: desk\nmachines: {laptop: {}}\n")
	file := filepath.Join(m.Home, claudeDir, "projects", "p", "s.jsonl")
	m.Write(file, `{"type":"user","sessionId":"s","cwd":"/srv/clients/acme","timestamp":"2031-01-01T00:00:00Z"}`+"\n")
	require.NoError(t, os.Chtimes(file, time.Time{}, m.Now.AddDate(0, 0, -age)))
	return m
}

func TestTheWarningFollowsCleanupPeriodDays(t *testing.T) {
	for _, test := range []struct {
		settings string
		age      int
		want     string
	}{
		{"{}", 8, ""},
		{"{}", 14, "start to expire on 2031-03-20 (cleanupPeriodDays is 30)"},
		{"not JSON", 31, "have been expiring since 2031-03-03"},
		{"\ufeff{\r\n\"cleanupPeriodDays\": 5}", 3, "start to expire on 2031-03-06 (cleanupPeriodDays is 5)"},
		{`{"cleanupPeriodDays": 365}`, 60, ""},
		{`{"cleanupPeriodDays": 365}`, 350, "start to expire on 2031-03-19"},
		{`{"cleanupPeriodDays": 99999999999}`, 350, ""},
	} {
		m := laptop(t, ".claude", test.age)
		m.Write(m.Home+"/.claude/settings.json", test.settings)
		warning := retention.Warning(m.Hub())
		if test.want == "" {
			assert.Nil(t, warning, test)
		} else if assert.NotNil(t, warning, test) {
			assert.Contains(t, warning.Message, test.want)
			assert.Contains(t, warning.Next, "hubsync archive push")
		}
	}
}

func TestASessionTellsLaterRunsWhereClaudeCodeKeepsItsFiles(t *testing.T) {
	m := laptop(t, "work", 4)
	m.Write(m.Home+"/work/settings.json", `{"cleanupPeriodDays": 7}`)
	assert.Nil(t, retention.Warning(m.Hub()))
	inSession := m.Hub()
	inSession.Variables = map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(m.Home, "work")}
	assert.NotNil(t, retention.AtSessionStart(inSession))
	assert.NotNil(t, retention.Warning(m.Hub()))
}

func TestWhatIsKeptOutOnPurposeIsNoWarning(t *testing.T) {
	m := laptop(t, ".claude", 25)
	for _, local := range []string{"archive: {exclude: ['**/clients/**']}", "machines: {laptop: {sessions: {}}}"} {
		m.Write(hub.LocalConfigFile, local)
		assert.Nil(t, retention.Warning(m.Hub()), local)
	}
	m.Write(hub.LocalConfigFile, "")
	require.NotNil(t, retention.Warning(m.Hub()))
	require.NoError(t, project.Forget(m.Hub().Env, "s"))
	assert.Nil(t, retention.Warning(m.Hub()))
}

func TestAPullOverSFTPIsLearnedFromTheFetchedReport(t *testing.T) {
	m := laptop(t, ".claude", 25)
	m.Commit("Set up")
	report := func(day int) {
		m.Write(fmt.Sprintf("%s/2031-02-%02d-2200.json", hub.ReportsDir, day), fmt.Sprintf(
			`{"machines":[{"name":"laptop","archive":{"last_success":"2031-02-%02dT22:00:00Z"}}]}`, day))
	}
	report(2)
	assert.Contains(t, retention.Warning(m.Hub()).Message, "was last archived 29 days ago")

	report(27)
	m.Commit("Report")
	m.Git("push", "--quiet")
	m.Git("switch", "--quiet", "--create", "topic", "HEAD^")
	gitsync.Fetched(t.Context(), m.Hub())
	assert.Nil(t, retention.Warning(m.Hub()))
}

func TestAnyProjectsShorterPeriodCounts(t *testing.T) {
	m := laptop(t, ".claude", 3)
	require.Nil(t, retention.Warning(m.Hub()))

	dir := filepath.Join(m.Home, "code", "brief")
	fleettest.NewTranscript(t, m.Home, "other", dir, m.Now).Prompt("Hello")
	settings := filepath.Join(dir, ".claude", "settings.local.json")
	m.Write(settings, `{"cleanupPeriodDays": 5}`)
	warning := retention.Warning(m.Hub())
	require.NotNil(t, warning)
	assert.Contains(t, warning.Message, "start to expire on 2031-03-06 (cleanupPeriodDays is 5)")
	assert.Contains(t, warning.Next, settings)
	assert.Equal(t, 5, retention.Days(m.Hub()))
}

func TestTheShortestOfAnAdministratorsPeriodsCounts(t *testing.T) {
	m := laptop(t, ".claude", 3)
	managed, system := t.TempDir(), transcript.Claude.Retention
	t.Cleanup(func() { transcript.Claude.Retention = system })
	transcript.Claude.Retention.ManagedDir = managed
	m.Write(m.Home+"/.claude/settings.json", `{"cleanupPeriodDays": 365}`)
	m.Write(managed+"/managed-settings.json", `{"cleanupPeriodDays": 90}`)
	m.Write(managed+"/managed-settings.d/10-legal.json", `{"cleanupPeriodDays": 7}`)
	m.Write(managed+"/managed-settings.d/20-theme.json", `{}`)
	assert.Equal(t, 7, retention.Days(m.Hub()))
	assert.Contains(t, retention.Warning(m.Hub()).Next, "10-legal.json")
}

func TestGeminiDeletesItsTranscriptsToo(t *testing.T) {
	m := laptop(t, ".claude", 0)
	m.Write(m.Home+"/.claude/settings.json", `{"cleanupPeriodDays": 365}`)
	file := m.Home + "/.gemini/tmp/tides/chats/session-2031-02-18T10-00-9e8d7c6b.jsonl"
	m.Write(file, `{"sessionId":"9e8d7c6b","projectHash":"1","startTime":"2031-02-18T10:00:00Z"}`+"\n")
	require.NoError(t, os.Chtimes(file, time.Time{}, m.Now.AddDate(0, 0, -14)))
	for retained, want := range map[string]string{
		`{}`:                 "start to expire on 2031-03-20 (Gemini CLI keeps them for 30 days)",
		`{"maxAge": "3w"}`:   "start to expire on 2031-03-11",
		`{"maxAge": "12m"}`:  "",
		`{"enabled": false}`: "",
	} {
		m.Write(m.Home+"/.gemini/settings.json", `{"general": {"sessionRetention": `+retained+`}}`)
		if warning := retention.Warning(m.Hub()); want == "" {
			assert.Nil(t, warning, retained)
		} else if assert.NotNil(t, warning, retained) {
			assert.Contains(t, warning.Message, want)
		}
	}
	m.Write(m.Home+"/.gemini/settings.json", "{}")
	assert.Equal(t, 30, retention.Days(m.Hub()), "the primary is told the shorter period")
}
