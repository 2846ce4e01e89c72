package backlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

var scripts = workqueue.ScriptCandidate.Path()

func TestEachOfTheSixFilesIsFiledAndReset(t *testing.T) {
	const forReview = hub.CandidatesDir + "/correction-promotions.md"
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.ConfigFile: pipelinetest.Config + "pipeline: {max_new_items: 9}",
		forReview:      "- **theirs** — 9 occurrences\n",
	})
	for _, kind := range workqueue.CandidateTypes() {
		h.Append(kind.Path(), "- **tidy** — 3 occurrences (session: s1)", "A note from a person.")
	}
	report := h.Learn(7)

	require.Len(t, report.Created, 6)
	assert.Contains(t, pipelinetest.Titles(report), "[mcp]: tidy — auto-actioned from candidates")
	assert.Contains(t, h.Read(report.Created[0].Path),
		"priority: low\nsource: comprehensive-learning/phase-7\ncomputer: alpha\n")
	assert.Contains(t, h.Read(report.Created[0].Path),
		"Auto-created from `.claude/state/candidates/agent-candidates.md`.\nOccurrence count: 3")
	for _, kind := range workqueue.CandidateTypes() {
		assert.NotContains(t, h.Read(kind.Path()), "tidy")
		assert.Contains(t, h.Read(kind.Path()), "*Last run: 2031-03-04T16:15:00Z*")
		assert.Contains(t, h.Read(kind.Path()), "\nA note from a person.\n")
	}
	assert.Equal(t, "- **theirs** — 9 occurrences\n", h.Read(forReview))
}

func TestCountsGrowInTheLedgerButNotByRepetition(t *testing.T) {
	const window = "## Candidate: tidy\n- Occurrence: %d times in last 7 days"
	for name, story := range map[string]struct {
		nights []string
		filed  bool
	}{
		"two occurrences": {[]string{"- **tidy** — 2 occurrences (session: s1)"}, false},
		"another session": {[]string{"- **tidy** — 2 occurrences (session: s1)",
			"- **Tidy** — 1 occurrences (session: s2)"}, true},
		"the same line again": {[]string{"- **tidy** — 2 occurrences (session: s1)",
			"- **tidy** — 2 occurrences (session: s1)"}, false},
		"a session's higher count": {[]string{"- **tidy** — 1 occurrence (session: s1)",
			"- **tidy** — 2 occurrences (session: s1)"}, false},
		"overlapping sessions": {[]string{"- **tidy** — 1 occurrence (session: s1)",
			"- **tidy** — 2 occurrences (sessions: s1, s2)"}, false},
		"another line":        {[]string{"- **tidy** — 2 occurrences", "- **tidy** — 1 occurrence"}, true},
		"overlapping windows": {[]string{fmt.Sprintf(window, 1), fmt.Sprintf(window, 2)}, false},
		"a window that grew":  {[]string{fmt.Sprintf(window, 2), fmt.Sprintf(window, 3)}, true},
		"prose, repeated":     {[]string{"- tidy\n- tidy\n- tidy", "- tidy"}, false},
		"a low score, repeated": {[]string{"- **tidy** — score: 0.69\n- **tidy** — score: 0.69\n- **tidy** — score: 0.6"},
			false},
		"a high score":  {[]string{"- **tidy** — score: 0.6", "- **tidy** — score: 0.7 (source: audit)"}, true},
		"a placeholder": {[]string{"## Candidate: tidy\n- Occurrence: 9\n- Description: TODO"}, false},
		"a placeholder, filled in": {[]string{"## Candidate: tidy\n- Occurrence: 9\n- Description: <what was seen>",
			"## Candidate: tidy\n- Description: sorts imports"}, true},
	} {
		h, filed := pipelinetest.New(t, nil), 0
		for _, entries := range story.nights {
			require.Zero(t, filed, "%s: filed too early", name)
			h.Append(scripts, entries)
			filed = len(h.Learn(7).Created)
			h.Wait(1)
		}
		assert.Equal(t, story.filed, filed == 1, name)
		assert.Contains(t, h.Read(backlog.LedgerPath), `"tidy"`, name)
	}
}

func TestNamelessEntriesAreCountedAndNotFiled(t *testing.T) {
	report := pipelinetest.New(t,
		pipelinetest.Files{scripts: "- **null** — 9 occurrences\n- **** — 9 occurrences\n"}).Learn(7)
	assert.Empty(t, report.Created)
	assert.Contains(t, report.Phases.Phase(7).Notes, "without a name: 2")
}

func TestACandidateUnderTheThresholdIsForgottenAfterAYear(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{scripts: "- tidy\n"})
	h.Learn(7)
	h.Wait(365)
	assert.Contains(t, h.Learn(7).Phases.Phase(7).Notes, "below the threshold: 1")
	h.Wait(1)
	assert.Contains(t, h.Learn(7).Phases.Phase(7).Notes, "forgotten after a year: 1")
	assert.NotContains(t, h.Read(backlog.LedgerPath), "tidy")
}

func TestAnUnreadableLedgerCostsNoCandidate(t *testing.T) {
	for _, content := range []string{"<<<<<<< ours\n", `{"version": 2}`} {
		h := pipelinetest.New(t, pipelinetest.Files{backlog.LedgerPath: content, scripts: "- **tidy** — 9 occurrences\n"})
		outcome := h.Learn(7).Phases.Phase(7)
		assert.Equal(t, rule.Failed, outcome.Status)
		assert.Contains(t, outcome.Notes, backlog.LedgerPath)
		assert.Equal(t, content, h.Read(backlog.LedgerPath))
		assert.Equal(t, "- **tidy** — 9 occurrences\n", h.Read(scripts))
	}
}

func TestAnOversizedFileIsNamedAndHoldsUpNoOther(t *testing.T) {
	h := pipelinetest.New(
		t,
		pipelinetest.Files{scripts: "- **tidy** — 9 occurrences\n", workqueue.HookCandidate.Path(): ""},
	)
	require.NoError(t, os.Truncate(filepath.Join(h.Dir, workqueue.HookCandidate.Path()), 65<<20))
	report := h.Learn(7)
	assert.Len(t, report.Created, 1)
	require.Len(t, report.Damage, 1)
	assert.Equal(t, workqueue.HookCandidate.Path()+": over the limit of 64 MB", report.Damage[0].String())
}
