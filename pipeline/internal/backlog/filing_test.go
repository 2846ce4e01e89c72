package backlog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/state"
	"hubsync/pipeline"
	"hubsync/pipeline/internal/backlog"
	"hubsync/pipeline/internal/pipelinetest"
)

const tidy = "- **tidy** — 4 occurrences (session: s1)"

func TestTheCapIsForTheDayAndTheRestWait(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{
		hub.ConfigFile: pipelinetest.Config + "pipeline: {max_new_items: 2}",
		"lib/tide.py":  pipelinetest.Logic,
	})
	h.Append(scripts, "- **rare** — 3 occurrences", "- **common** — 9 occurrences")
	h.Correct(h.Now, 50, records.Correction{File: "lib/tide.py"})
	h.CorrectWeekly(records.Correction{File: "a.md"}, 10, 20, 40)

	report := h.Learn(5, 7)
	assert.Equal(t, []string{"fix: recurring .md correction pattern", "[script]: common — auto-actioned from candidates"},
		pipelinetest.Titles(report))
	assert.Equal(t, backlog.Held{Title: "add tests for lib/tide.py", Reason: backlog.ReasonCap}, report.Held[1])

	h.Now = h.Now.Add(time.Hour)
	assert.Empty(t, h.Learn(5, 7).Created)
	h.Wait(1)
	assert.Equal(t, []string{"[script]: rare — auto-actioned from candidates", "add tests for lib/tide.py"},
		pipelinetest.Titles(h.Learn(5, 7)))
}

func TestWhatAnItemStandsForIsNotFiledAgain(t *testing.T) {
	for _, story := range []struct {
		status  string
		days    int
		returns bool
	}{{"working", 400, false}, {"rejected", 400, false}, {"done", 29, false}, {"done", 30, true}} {
		h := pipelinetest.New(t, pipelinetest.Files{"lib/tide.py": pipelinetest.Logic})
		plant := func() {
			h.Append(scripts, tidy)
			h.Correct(h.Now, 3, records.Correction{File: "lib/tide.py"})
		}
		plant()
		for _, item := range h.Learn(7).Created {
			h.Close(item, story.status)
		}
		h.Wait(story.days)
		plant()
		assert.Equal(t, story.returns, len(h.Learn(7).Created) == 2, "%+v", story)
		assert.Empty(t, h.Learn(7).Created, "%+v", story)
		assert.Equal(t, story.returns, h.Read(hub.QueueDir+"/pending/WRK-003.md") != "", "%+v", story)
	}
}

func TestAFinishedCandidateDoesNotReturnByItself(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{scripts: tidy})
	h.Close(h.Learn(7).Created[0], "done")
	h.Wait(60)
	assert.Empty(t, h.Learn(7).Created)
}

func TestAnOpenItemOfTheShellScriptsIsKnownByItsTitle(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.Item("pending", 7, "fix: recurring .md correction pattern",
		map[string]string{"source": "comprehensive-learning/phase-5"})
	h.CorrectWeekly(records.Correction{File: "a.md"}, 10, 20, 40)
	assert.Equal(t,
		[]backlog.Held{{Title: "fix: recurring .md correction pattern", Reason: backlog.ReasonOpen, Item: "WRK-007"}},
		h.Learn(5).Held)
}

func TestANightlySeesWhatLearnHasNotPublished(t *testing.T) {
	published := pipelinetest.New(t, pipelinetest.Files{scripts: tidy})
	checkout := pipelinetest.New(t, pipelinetest.Files{scripts: tidy})
	require.Len(t, checkout.Learn(7).Created, 1)

	snapshot := state.Snapshot{FS: published.Open().WorkingTree(), Commit: "0123abcd"}
	report := pipeline.Run(t.Context(), checkout.Open(), snapshot, pipeline.Options{Phases: []int{7}}).Report
	assert.Empty(t, report.Created)
	assert.Equal(t, hub.ReportsDir+"/2031-03-04-1615-2.md", report.Path,
		"nor does its report take the unpublished one's name")
}

func TestRecordTextStaysTextInAnItem(t *testing.T) {
	long := strings.Repeat("e\u0301", 60)
	h := pipelinetest.New(t,
		pipelinetest.Files{hub.ConfigFile: pipelinetest.Config + "redact: {patterns: ['(?i)example corp']}"})
	h.Append(
		scripts,
		"## Candidate: a: \"b\" #c 'd' | --- `e` \x1b[2J\n- Occurrence: 9\n- Description: for Example Corp\n  ---\n"+
			"  status: done\n  <script> [x](y)",
		fmt.Sprintf("- **%s one** — 4 occurrences", long),
		fmt.Sprintf("- **%s two** — 3 occurrences", long),
	)
	report := h.Learn(7)

	require.Len(t, report.Created, 3, "names that differ only past the cut are still two")
	for _, item := range report.Created {
		parts := strings.Split(h.Read(item.Path), "---")
		require.Len(t, parts, 3)
		var front struct{ Title, Status string }
		require.NoError(t, yaml.Unmarshal([]byte(parts[1]), &front))
		assert.Equal(t, item.Title, front.Title)
		assert.Equal(t, "pending", front.Status)
		assert.LessOrEqual(t, utf8.RuneCountInString(front.Title), 80)
	}
	assert.Equal(t, "[script]: a: \"b\" #c 'd' | e \ufffd[2J — auto-actioned from candidates", report.Created[0].Title)
	assert.True(t, strings.HasSuffix(report.Created[1].Title, "e\u0301…"))
	assert.Contains(t, h.Read(report.Created[0].Path), `for REDACTED status: done \<script\> \[x\](y)`)
	assert.NotContains(t, h.Read(hub.PipelineDir+"/candidates.json"), "Example Corp")
}

func TestAtMostTwentyItemsAreOpen(t *testing.T) {
	h := pipelinetest.New(t, nil)
	for i := range 18 {
		fileScript(h, "pending", i+1, 1)
	}
	h.Item("pending", 19, "a person's", nil)
	h.Append(scripts, "- **one** — 5 occurrences", "- **two** — 4 occurrences", "- **three** — 3 occurrences")
	report := h.Learn(7)
	require.Len(t, report.Created, 2)
	assert.Equal(t, backlog.ReasonFull, report.Held[0].Reason)

	h.Wait(1)
	assert.Empty(t, h.Learn(7).Created)
	h.Close(report.Created[0], "done")
	assert.Len(t, h.Learn(7).Created, 1)
}
