package backlog_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const source = "comprehensive-learning/phase-7"

func fileScript(h *pipelinetest.Hub, folder string, number, daysAgo int) {
	h.Item(folder, number, fmt.Sprintf("[script]: old %d", number),
		map[string]string{"source": source, "created_at": h.Ago(daysAgo).Format(time.RFC3339)})
}

func TestItemsAreScoredByWhatBecameOfThem(t *testing.T) {
	const theirs = "# regenerated weekly\nskills:\n  deploy: {tier: hot}  # keep\n"
	h := pipelinetest.New(t, pipelinetest.Files{hub.SkillScoresFile: theirs})
	fileScript(h, "pending", 1, 31)
	fileScript(h, "pending", 2, 30)
	fileScript(h, "working", 3, 60)
	fileScript(h, "archive/2031-02", 4, 60)
	fileScript(h, "pending", 4, 60) // left by the move
	h.Item("pending", 5, "scripts: other", map[string]string{"source": source, "status": "Completed"})
	h.Item("pending", 6, "a person's", map[string]string{"created_at": "2030-01-01"})
	report := h.Learn(6)

	assert.Equal(t, []string{"WRK-001"}, pipelinetest.Subjects(report, "item-stale"))
	assert.Equal(t, "actioned: 2, stale auto-WRK: 1, threshold adj: no", report.Phases.Phase(6).Notes)
	scores := h.Read(hub.SkillScoresFile)
	assert.True(t, strings.HasPrefix(scores, theirs), scores)
	assert.Contains(t, scores, "score: 0.6")
}

func TestUndatedItemsTakeTheirDatesFromGit(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	h := pipelinetest.In(t, m.Dir, nil)
	undated := map[string]string{"source": source}
	h.Item("pending", 1, "[hook]: forgotten", undated)
	discussed := h.Item("pending", 2, "[hook]: discussed", undated)
	h.Item("done", 3, "fix: recurring .md correction pattern", undated)
	h.Correct(h.Now, 4, records.Correction{File: "a.md"})
	m.Commit("File three items")
	h.Wait(40)
	m.Now = h.Ago(5)
	h.Append(discussed, "A comment.")
	m.Commit("Comment on one")
	report := h.Learn(6)

	assert.Equal(t, []string{"WRK-001"}, pipelinetest.Subjects(report, "item-stale"))
	assert.Contains(t, report.Phases.Findings("item-effect")[0].Summary, "4 in 1 working day before it was finished")
}

func TestIgnoredItemsRaiseTheirTypesThresholdWithinBounds(t *testing.T) {
	for ignored, needed := range map[int]int{1: 3, 2: 4, 4: 5, 20: 5} {
		h := pipelinetest.New(t, nil)
		for i := range ignored {
			fileScript(h, "pending", i+1, 45)
		}
		h.Append(workqueue.ScriptCandidate.Path(),
			fmt.Sprintf("- **enough** — %d occurrences\n- **short** — %d occurrences", needed, needed-1))
		h.Append(workqueue.HookCandidate.Path(), "- **unaffected** — 3 occurrences")
		for range 3 {
			h.Learn(6)
		}
		assert.ElementsMatch(t, []string{"enough", "unaffected"}, pipelinetest.Subjects(h.Learn(6, 7), "candidate"),
			"%d ignored", ignored)
	}
}

func TestCandidatesThatGrowInVainLowerTheThreshold(t *testing.T) {
	for growing, filed := range map[int]int{2: 0, 3: 3} {
		h := pipelinetest.New(t, nil)
		for night := range 2 {
			for i := range growing {
				h.Append(workqueue.SkillCandidate.Path(), fmt.Sprintf("- **flow %d** — 1 occurrence (session: s%d)", i, night))
			}
			h.Append(workqueue.SkillCandidate.Path(), "- **level** — 1 occurrence (session: s0)")
			require.Empty(t, h.Learn(6, 7).Created)
			h.Wait(1)
		}
		report := h.Learn(6, 7)
		assert.Len(t, report.Phases.Findings("never-created"), growing)
		assert.Len(t, report.Created, filed)
	}
}

func TestWithoutItemsThereIsNoFeedback(t *testing.T) {
	h := pipelinetest.New(t, nil)
	assert.Equal(t, rule.Skipped, h.Learn(6).Phases.Phase(6).Status)
	assert.Empty(t, h.Read(hub.SkillScoresFile))
}

func TestFilingAnItemMovesNoScore(t *testing.T) {
	h := pipelinetest.New(t, nil)
	fileScript(h, "done", 1, 3)
	h.Append(workqueue.HookCandidate.Path(), "- **check links** — 3 occurrences")
	require.Len(t, h.Learn().Created, 1)
	scores := h.Read(hub.SkillScoresFile)
	require.Contains(t, scores, "script:")
	h.Learn()
	assert.Equal(t, scores, h.Read(hub.SkillScoresFile))
}

func TestAScoreGoesBackToNeutralWhenItsLastItemAgesOut(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.Item("done", 1, "[script]: tidy", map[string]string{"source": source, "completed_at": h.Now.Format(time.RFC3339)})
	h.Learn(6)
	require.Contains(t, h.Read(hub.SkillScoresFile), "score: 0.67")
	h.Wait(91)
	h.Learn(6)
	assert.Contains(t, h.Read(hub.SkillScoresFile), "score: 0.5")
}
