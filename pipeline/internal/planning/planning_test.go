package planning_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

const (
	historyFile = hub.PipelineDir + "/planning-history.json"
	silent      = "NO_OUTPUT: CLI not found\n"
	timeout     = "Half a plan\nERROR: two exited 124\n"
)

type planner struct{ *pipelinetest.Hub }

func newPlanner(t *testing.T) planner { return planner{pipelinetest.New(t, nil)} }

func folder(n int) string { return fmt.Sprintf("%s/WRK-%d-ensemble/", hub.PlanningDir, n) }

// plan writes an ensemble's results for an item, with two stances that answered.
func (p planner) plan(n, score int, decisions ...string) {
	p.Write(folder(n)+"synthesis.md", synthesis(score, decisions...))
	p.Write(folder(n)+"one-careful.md", "Leap seconds will shift the tables.\n")
	p.Write(folder(n)+"two-simple.md", "Keep one file.\n## Out of scope\nNothing is out of scope.\n")
}

func synthesis(score int, decisions ...string) string {
	splits := slices.DeleteFunc(slices.Clone(decisions), func(d string) bool { return !strings.HasPrefix(d, "[SPLIT") })
	return fmt.Sprintf("CONSENSUS_SCORE: %d\nDECISIONS_START\n%s\nDECISIONS_END\nSPLITS_START\n%s\nSPLITS_END\n", score,
		strings.Join(decisions, "\n"), strings.Join(splits, "\n"))
}

func (p planner) item(n int, folder, frontmatter, body string) {
	p.Write(fmt.Sprintf("%s/%s/WRK-%03d.md", hub.QueueDir, folder, n),
		"---\n"+strings.ReplaceAll(frontmatter, ", ", "\n")+"\n---\n"+body)
}

func (p planner) found(rule string) []string { return pipelinetest.Subjects(p.Learn(1), rule) }

func TestEnsembleSkipped(t *testing.T) {
	p := newPlanner(t)
	p.item(1, "working", "route: B, plan_ensemble: false", "")
	p.item(2, "archive", "route: c, completed_at: 2031-03-02", "")
	p.item(3, "working", "route: B, plan_ensemble: True", "")
	p.item(4, "working", "route: A", "")
	p.item(5, "pending", "route: C", "")
	p.item(6, "archive", "route: C, completed_at: 2031-02-20", "")
	p.item(7, "working", "route: C, created_at: 2031-01-01", "")
	p.item(8, "working", "route: C, created_at: 2031-01-01, started_at: 2031-03-03", "")
	p.item(9, "archive", "route: C, status: superseded, completed_at: 2031-03-02", "")
	assert.Equal(t, []string{"WRK-001", "WRK-002", "WRK-008"}, p.found("ensemble-skipped"))
}

func TestAnUndatedItemIsDatedByGitUnlessItCameInBulk(t *testing.T) {
	alpha := fleettest.New(t, "alpha").Machine("alpha")
	p := planner{pipelinetest.In(t, alpha.Dir, nil)}
	for n := range 30 {
		p.item(n+1, "archive", "route: B", "")
	}
	alpha.Commit("Import the queue")
	p.item(31, "archive", "route: B", "")
	alpha.Commit("Finish an item")
	assert.Equal(t, []string{"WRK-031"}, p.found("ensemble-skipped"))
}

func TestAFinishedItemCountsUntilSomethingShowsItToBeOld(t *testing.T) {
	alpha := fleettest.New(t, "alpha").Machine("alpha")
	p := planner{pipelinetest.In(t, alpha.Dir, nil)}
	p.item(1, "done", "route: B, plan_ensemble: false", "")
	p.item(2, "archive/2031-03", "ensemble_consensus_score: 50", "")
	p.item(3, "archive/2031-01", "route: B, ensemble_consensus_score: 50", "")
	assert.Equal(t, []string{"WRK-001"}, p.found("ensemble-skipped"))
	assert.Equal(t, []string{"WRK-002"}, p.found("low-consensus"))

	alpha.Commit("Finish the items")
	p.Wait(8)
	assert.Empty(t, p.found("ensemble-skipped"))
	for n := range 21 {
		p.item(n+10, "archive", "route: B", "")
	}
	assert.Empty(t, p.found("ensemble-skipped"), "an import finishes nothing")
}

func TestLowConsensus(t *testing.T) {
	p := newPlanner(t)
	p.item(1, "done", "completed: 2031-03-02, ensemble_consensus_score: 69", "")
	p.item(2, "done", "completed: 2031-03-02, ensemble_consensus_score: 70", "")
	p.item(3, "done", "completed: 2031-03-02, ensemble_consensus_score:", "")
	p.item(4, "working", "ensemble_consensus_score: 10", "")
	p.item(5, "done", "completed: 2031-03-02", "")
	p.plan(5, 40)
	assert.Equal(t, []string{"WRK-001", "WRK-005"}, p.found("low-consensus"))
}

func TestSplitUnresolved(t *testing.T) {
	p := newPlanner(t)
	for n, folder := range map[int]string{1: "working", 2: "pending"} {
		p.item(n, folder, "title: a", "")
		p.plan(n, 80, "[SPLIT:50] Units")
	}
	p.item(3, "working", "title: a", "- Split resolved: metres\n")
	p.plan(3, 80, "[SPLIT:50] Units")
	p.item(4, "working", "title: a", "")
	p.plan(4, 80)
	assert.Equal(t, []string{"WRK-001"}, p.found("split-unresolved"))
}

func TestProviderDegraded(t *testing.T) {
	p := newPlanner(t)
	for n := 8; n <= 12; n++ {
		p.plan(n, 80)
		if n != 10 {
			p.Write(folder(n)+"two-simple.md", silent)
		}
	}
	assert.Empty(t, p.found("provider-degraded"), "twice in a row, twice")

	p.Now = p.Now.Add(rule.Day)
	p.plan(12, 75)
	p.Write(folder(12)+"two-simple.md", silent)
	assert.Equal(t, []string{"two"}, p.found("provider-degraded"), "a rerun overwrote the second")

	p.Now = p.Now.Add(rule.Week)
	assert.False(t, p.Learn(1).Phases.Rule("provider-degraded").Available)
}

func TestConsensusAverageAndDecline(t *testing.T) {
	for score, want := range map[int][]string{70: nil, 65: {"consensus-score-declining"},
		64: {"consensus-average-low", "consensus-score-declining"}} {
		p := newPlanner(t)
		p.plan(1, 80)
		p.Learn(1)
		p.Now = p.Now.Add(rule.Week)
		p.plan(1, score)
		var fired []string
		for _, finding := range p.Learn(1).Phases.Phase(1).Findings {
			fired = append(fired, finding.Rule)
		}
		assert.Equal(t, want, fired, score)
	}
}

func TestSplitCategoriesAcrossMachines(t *testing.T) {
	p := newPlanner(t)
	content := synthesis(80, "[SPLIT:50] Storage format", "[SPLIT:50] Units of depth")
	p.Write(folder(1)+"synthesis.md", content)
	p.Write(hub.ArchiveDir+"/alpha/planning/WRK-1-ensemble/synthesis.md",
		"\ufeff"+strings.ReplaceAll(content, "\n", "\r\n"))
	p.Write(hub.ArchiveDir+"/beta/planning/WRK-2-ensemble/synthesis.md", content)
	assert.Empty(t, p.found("split-category-recurring"), "the archive's copy is the same run")

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, synthesis(80, "[SPLIT:40] storage: one file or many"))
	require.NoError(t, packer.Close())
	p.Write(hub.ArchiveDir+"/gamma/planning/WRK-3-ensemble/synthesis.md.gz", packed.String())
	report := p.Learn(1)
	assert.Equal(t, []string{"storage"}, pipelinetest.Subjects(report, "split-category-recurring"))
	require.Len(t, report.Phases.Phase(1).Candidates, 1)
	assert.Contains(t, report.Phases.Phase(1).Candidates[0].String(),
		"## Candidate: split-category-recurring: storage\n- Occurrence: 3 times in last 7 days\n")
}

func TestFrequentSplits(t *testing.T) {
	p := newPlanner(t)
	for n := 1; n <= 3; n++ {
		assert.Empty(t, p.found("split-frequency-high"))
		p.plan(n, 80, fmt.Sprint("[SPLIT:50] a", n), fmt.Sprint("[SPLIT:50] b", n), fmt.Sprint("[SPLIT:50] c", n))
	}
	assert.Len(t, p.found("split-frequency-high"), 1)
}

func TestProviderTimeouts(t *testing.T) {
	p := newPlanner(t)
	for n := 1; n <= 5; n++ {
		p.plan(n, 80)
	}
	p.Write(folder(1)+"two-simple.md", timeout)
	assert.Empty(t, p.found("provider-timeout-pattern"), "one in five")

	p.plan(6, 80)
	p.Write(folder(6)+"two-simple.md", timeout)
	assert.Equal(t, []string{"two"}, p.found("provider-timeout-pattern"))
}

func TestStanceIneffective(t *testing.T) {
	const solo = "[SOLO:10] A leap second shifts the tables"
	p := newPlanner(t)
	for n := 1; n <= 4; n++ {
		p.plan(n, 80, solo)
	}
	p.plan(5, 80, "[SOLO:10] Nobody wrote these words")
	assert.Empty(t, p.found("stance-ineffective"), "four items, and one that cannot be traced")

	p.plan(6, 80, solo)
	assert.Equal(t, []string{"two-simple"}, p.found("stance-ineffective"))

	p.plan(7, 80, "[SOLO:10] Use a cache (two-simple)")
	assert.Empty(t, p.found("stance-ineffective"))
}

func TestScopeCreep(t *testing.T) {
	p := newPlanner(t)
	p.plan(9, 80)
	for n := 1; n <= 3; n++ {
		assert.Empty(t, p.found("prompt-scope-creep"))
		p.plan(n, 80)
		p.Write(folder(n)+"one-careful.md", "Out of scope, but the build should move too.\n")
	}
	assert.Len(t, p.found("prompt-scope-creep"), 1)
}

func TestPlanDrift(t *testing.T) {
	p := newPlanner(t)
	var corrections string
	for n, uncovered := range map[int]int{1: 4, 2: 3, 3: 4} {
		p.item(n, "working", fmt.Sprint("plan_ensemble: ", n != 3),
			"## Plan\nChange `lib/tide.py` and docs/.\n## Notes\nSee lib/wave.py\n")
		for _, file := range append(slices.Repeat([]string{"lib/wave.py"}, uncovered), "lib/tide.py", "docs/tides.md") {
			corrections += fmt.Sprintf(`{"wrk":"WRK-%d","file":%q}`+"\n", n, file)
		}
	}
	p.Write(hub.CorrectionsDir+"/session_20310303.jsonl", corrections)
	assert.Equal(t, []string{"WRK-001"}, p.found("plan-drift-high"))
}

func TestOldResultsNeverPassForNew(t *testing.T) {
	p := newPlanner(t)
	p.item(1, "archive", "completed_at: 2031-01-10", "")
	p.plan(1, 10)
	p.plan(2, 80)
	assert.Empty(t, p.found("consensus-average-low"), "planned before it was finished")

	first := p.Read(historyFile)
	p.Now = p.Now.Add(rule.Day)
	p.Learn(1)
	assert.Equal(t, first, p.Read(historyFile))

	p.Now = p.Now.Add(100 * rule.Day)
	for range 2 {
		assert.False(t, p.Learn(1).Phases.Rule("consensus-average-low").Available)
		assert.Equal(t, "[]", gjson.Get(p.Read(historyFile), "runs").Raw)
	}
}

func TestARunSeenHalfwayCountsOnce(t *testing.T) {
	p := newPlanner(t)
	p.Write(folder(1)+"two-simple.md", silent)
	p.Learn(1)
	p.plan(1, 80)
	p.Write(folder(1)+"two-simple.md", silent)
	p.Learn(1)
	assert.EqualValues(t, 1, gjson.Get(p.Read(historyFile), "runs.#").Int())
}

func TestDamageIsNamedAndFailsNothing(t *testing.T) {
	p := newPlanner(t)
	p.Write(folder(1)+"synthesis.md", "Error: not logged in\n")
	assert.Contains(t, fmt.Sprint(p.Learn(1).Damage), "WRK-1-ensemble/synthesis.md: no CONSENSUS_SCORE")

	p.Write(historyFile, `{"version": 2}`)
	report := p.Learn(1)
	assert.Contains(t, fmt.Sprint(report.Warnings), historyFile+" has version 2")
	assert.Equal(t, `{"version": 2}`, p.Read(historyFile))
	assert.NotEqual(t, rule.Failed, report.Phases.Phase(1).Status)
}

func TestAGateThatMostItemsBypassIsOneFigure(t *testing.T) {
	h := pipelinetest.New(t, nil)
	for i := range 5 {
		h.Item("working", i+1, "Chart the tides", map[string]string{"route": "B"})
	}
	found := h.Learn(1).Phases.Findings("ensemble-skipped")
	require.Len(t, found, 1)
	assert.True(t, found[0].Info)
}
