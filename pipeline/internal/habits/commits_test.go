package habits_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

// commit commits a change to a file, so many days before the fleet's clock, and returns its hash.
func commit(m *fleettest.Machine, daysAgo int, file, subject string) string {
	m.Now = fleettest.Start.Add(-time.Duration(daysAgo) * rule.Day)
	m.Append(file, "x\n")
	m.Commit(subject)
	return m.Git("rev-parse", "--short", "HEAD")
}

func newRepository(f *fleettest.Fleet, dir string) *fleettest.Machine {
	m := f.Clone(dir)
	m.Git("symbolic-ref", "HEAD", "refs/heads/main")
	return m
}

func TestVelocityCountsEachCommitOnceAcrossRepositoriesAndHistoryFiles(t *testing.T) {
	f := fleettest.New(t)
	alpha, listed := newRepository(f, "alpha"), newRepository(f, "tides")
	module := newRepository(f, "waves")
	commit(alpha, 9, "a", "Add the almanac")
	known := commit(alpha, 2, "a", "Add the index")
	commit(alpha, 1, "a", "chore: session learnings from beta")
	commit(alpha, -1, "a", "Add what is yet to come")
	commit(listed, 1, "b", "Add the gauge")
	commit(module, 1, "c", "Add the swell")
	require.NoError(t, os.Rename(module.Dir, alpha.Path("waves")))

	history := fmt.Sprintf(`{"analysis_date": "2031-03-03", "commits": [,
		{"repo": "hub", "hash": %q, "message": "Add the index", "date": "2031-03-02T16:15:00Z"},,
		{"repo": "charts", "hash": "abc1234", "message": "Add a chart", "date": "2031-03-01 10:00:00 -0600"},]}`, known)
	h := pipelinetest.In(t, alpha.Dir, pipelinetest.Files{
		hub.ConfigFile: pipelinetest.Config + "pipeline: {repositories: [../tides]}\n",
		".gitmodules":  "[submodule \"waves\"]\n\tpath = waves\n[submodule \"empty\"]\n\tpath = empty\n",
		"empty/.keep":  "",
		hub.ReflectHistoryDir + "/analysis_2031-03-02.json": history,
		hub.ReflectHistoryDir + "/analysis_2031-03-03.json": history,
		hub.ReflectHistoryDir + "/analysis_2031-03-01.json": `{"commits": [{"repo`,
	})
	report := h.Learn(2)

	assert.Equal(t, "4 this week, 1 last week, 4-week mean 1.2", report.Phases.Findings("velocity")[0].Summary)
	assert.Contains(t, fmt.Sprint(report.Damage), "analysis_2031-03-01.json: not valid JSON")
	assert.Contains(t, fmt.Sprint(report.Warnings), "the commits of empty are left out")
}

func TestWhatCommitsKeepReturningTo(t *testing.T) {
	var commits string
	for i, subject := range []string{
		"fix(ci): login test (WRK-7)", "Fix the flaky login test again", `Revert "fix: login test"`,
		"wip: charts, blocked by the licence server", "Blocked on licence server", "docs: waiting for licence server",
		"fix: tide rounding", "fix: tide rounding", "Add tide rounding",
		"Bump the version to 1", "Bump the version to 2", "Bump the version to 3",
		"Update the almanac", "Update the almanac",
		"fix: address review feedback", "Fix: address review feedback", "fix(ui): address review feedback",
		"fix lint", "fix: lint", "Fix lint again", "fix tests", "fix: tests", "Fix the tests",
		"chore: WRK-001 done on beta", "chore: WRK-002 done on beta", "chore: WRK-003 done, WRK-004 pending on beta",
	} {
		commits += fmt.Sprintf(`{"hash": "%07d", "message": %q, "date": "2031-03-01"},`, i, subject)
	}
	report := pipelinetest.New(t, pipelinetest.Files{
		hub.ReflectHistoryDir + "/analysis_2031-03-03.json": `{"commits": [` + commits + `]}`,
		hub.TrendsDir +
			"/trends_2031-03-02.json": `{"recurring_patterns": [{"message": "Update the almanac", "occurrences": 9}]}`,
		hub.TrendsDir +
			"/trends_2031-03-03.json": `{"recurring_patterns": [{"message": "Update the almanac", "occurrences": 2},
			{"message": "Sync charts", "occurrences": 4}]}`,
	}).Learn(2)

	assert.Equal(t, []string{"licence server", "login test"}, pipelinetest.Subjects(report, "recurring-blocker"))
	assert.Equal(t, []string{"sync charts", "bump version"}, pipelinetest.Subjects(report, "cross-session-pattern"))
}

func TestRederivationGoesByCommitDate(t *testing.T) {
	alpha := newRepository(fleettest.New(t), "alpha")
	commit(alpha, 5, "scripts/analysis/derive.sh", "Add the script")
	commit(alpha, 4, hub.PatternsDir+"/notes.txt", "Derive")
	commit(alpha, 3, "scripts/analysis/README.md", "Describe the script")
	alpha.Append("scripts/analysis/derive.sh", "newer on disk only\n")
	h := pipelinetest.In(t, alpha.Dir, nil)

	report := h.Learn(2)
	assert.Empty(t, report.Phases.Findings("re-derivation"))
	assert.Contains(t, report.Phases.Phase(2).Notes, "re-derivation needed: no")

	commit(alpha, 1, "scripts/analysis/derive.sh", "Change the script")
	report = h.Learn(2)
	assert.Equal(t, []string{"scripts/analysis/derive.sh"}, pipelinetest.Subjects(report, "re-derivation"))
	assert.Contains(t, report.Phases.Phase(2).Notes, "re-derivation needed: yes")
}

func TestOldHistoryIsNoSignal(t *testing.T) {
	const trend = `{"velocity": {"total_commits": 40, "avg_commits_per_day": 2.5}}`
	h := pipelinetest.New(t, pipelinetest.Files{hub.TrendsDir + "/trends_2030-11-02.json": trend})
	assert.Equal(t, rule.Skipped, h.Learn(2).Phases.Phase(2).Status)

	h.Write(hub.TrendsDir+"/trends_2031-03-02.json", trend)
	assert.Equal(t, 40, h.Learn(2).Phases.Findings("velocity")[0].Count)
}
