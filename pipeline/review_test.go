package pipeline_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

// nightly runs every night through weeks with these counts, and returns the titles of all that was filed.
func nightly(h *pipelinetest.Hub, counts ...int) (titles []string) {
	for _, count := range counts {
		h.Correct(h.Now, count, records.Correction{File: "docs/a.md"})
		for range 7 {
			titles = append(titles, pipelinetest.Titles(h.Learn(5, 8))...)
			h.Wait(1)
		}
	}
	return titles
}

func TestATrendEscalatedThreeWeeksRunningBecomesAP1(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{File: "docs/a.md"}, 10, 18, 0)
	require.Equal(t, []string{"fix: recurring .md correction pattern"}, nightly(h, 30, 45),
		"fourteen reports, but only two weeks")
	require.Equal(t, []string{"fix: .md corrections not responding to improve"}, nightly(h, 65))

	item := h.Read(hub.QueueDir + "/pending/WRK-002.md")
	assert.Contains(t, item, "priority: P1\nsource: comprehensive-learning/phase-8\n")
	assert.Contains(t, item, "- Edit docs/a.md (65)")
}

func TestOneBumpNeverBecomesAP1(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{File: "docs/a.md"}, 10, 11, 0)
	assert.Equal(t, []string{"fix: recurring .md correction pattern"}, nightly(h, 90, 11, 12))
}

func TestItemsStaleNightAfterNightRaiseTheThreshold(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.Item("pending", 1, "[script]: old",
		map[string]string{"source": "comprehensive-learning/phase-7", "created": "2031-01-01"})
	for range 2 {
		h.Learn(6, 8)
		h.Now = h.Now.Add(time.Minute)
		require.Empty(t, h.Learn(6, 8).Phases.Findings("items-ignored"), "a second run is not another night")
		h.Wait(1)
	}
	h.Append(workqueue.ScriptCandidate.Path(), "- **three** — 3 occurrences", "- **four** — 4 occurrences")
	report := h.Learn(6, 7, 8)
	assert.Equal(t, []string{"script"}, pipelinetest.Subjects(report, "items-ignored"))
	assert.Equal(t, []string{"four"}, pipelinetest.Subjects(report, "candidate"))
}

func TestAMemoryEntryStaleOnTwoNightsGetsAnItem(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.MemoryDir + "/KNOWLEDGE.md": "- Deploy with `scripts/gone.sh`\n- Build with `scripts/late.sh`\n",
		"scripts/other.sh":              "",
	})
	require.Len(t, h.Learn(3, 8).Phases.Findings("memory-stale"), 2)
	require.Empty(t, h.Learn(3, 8).Created)

	h.Wait(1)
	h.Write("scripts/late.sh", "")
	assert.Equal(t, []string{"fix: stale memory entry: .claude/memory/KNOWLEDGE.md: scripts/gone.sh"},
		pipelinetest.Titles(h.Learn(3, 8)))
}

func TestReportsOfTheShellScriptsAreNoSignal(t *testing.T) {
	report := pipelinetest.New(t,
		pipelinetest.Files{hub.ReportsDir + "/2031-03-03-2200.md": "| 5 Trends | WARN | escalated | types: 3 |\n"}).Learn(8)
	assert.Equal(t, rule.Skipped, report.Phases.Phase(8).Status)
	assert.Empty(t, report.Damage)
}
