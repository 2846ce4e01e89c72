package habits_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/pipelinetest"
	"hubsync/pipeline/internal/rule"
)

var tide = records.Correction{File: "lib/tide.py"}

func TestTwoRisesInARowAreFiledWithADiagnosis(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(tide, 2, 10, 11, 27)
	h.CorrectWeekly(records.Correction{File: "docs/a.md"}, 30, 30, 30)
	report := h.Learn(5)

	assert.Equal(t, "escalated types: 1; top, this week/last/4-week mean: .md 30/30/22, .py 27/11/12; all dates compacted",
		report.Phases.Phase(5).Notes)
	require.Equal(t, []string{"fix: recurring .py correction pattern"}, pipelinetest.Titles(report))
	item := h.Read(report.Created[0].Path)
	for _, want := range []string{
		"source: comprehensive-learning/phase-5", "10, 11, 27", "- Edit lib/tide.py (27)",
		"The records do not show a cause. 27 of 27 fall in 1 file", "from 25% to 47%", "session_20310303.jsonl:27",
	} {
		assert.Contains(t, item, want)
	}
}

func TestARiseThatMayBeChanceFilesNothing(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(tide, 10, 11, 12)
	h.CorrectWeekly(records.Correction{File: "a.md"}, 10, 15, 21)
	h.CorrectWeekly(records.Correction{File: "a.sh"}, 10, 15, 22)
	report := h.Learn(5)
	assert.Equal(t, []string{"fix: recurring .sh correction pattern"}, pipelinetest.Titles(report))
	var small []string
	for _, finding := range report.Phases.Phase(5).Findings {
		if finding.Info && strings.Contains(finding.Summary, "small enough to be chance") {
			small = append(small, finding.Subject)
		}
	}
	assert.Equal(t, []string{".md", ".py"}, small)
}

func TestNearMissesAreNotEscalated(t *testing.T) {
	for name, miss := range map[string]struct {
		record records.Correction
		weeks  []int
	}{
		"one rise":              {tide, []int{20, 10, 40}},
		"a level week":          {tide, []int{10, 15, 15}},
		"under ten a week":      {tide, []int{9, 15, 20}},
		"rises that have ended": {tide, []int{10, 15, 20, 19}},
		"bookkeeping":           {records.Correction{File: `E:\hub\.claude\work-queue\INDEX.md`}, []int{10, 15, 20}},
		"rapid chains":          {records.Correction{File: "a.py", GapSeconds: 59, ChainPosition: 3}, []int{10, 15, 20}},
	} {
		h := pipelinetest.New(t, nil)
		h.CorrectWeekly(miss.record, miss.weeks...)
		assert.Empty(t, h.Learn(5).Phases.Phase(5).Findings, name)
	}
}

func TestARapidChainNeedsBothItsSigns(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{File: "a.py", GapSeconds: 60, ChainPosition: 9}, 10, 11, 12)
	h.CorrectWeekly(records.Correction{File: "a.sh", GapSeconds: 5, ChainPosition: 2}, 10, 11, 12)
	assert.Equal(t, []string{".py", ".sh"}, pipelinetest.Subjects(h.Learn(5), "correction-trend"))
}

func TestTypedRecordsAreGroupedByTypeAndDiagnosedByError(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{File: "a.py", Type: records.FailedEdit, ErrorClass: "edit-no-match"}, 6, 12, 28)
	h.CorrectWeekly(records.Correction{File: "b.sh", Type: records.FailedEdit, ErrorClass: "file-not-read"}, 5, 5, 5)
	report := h.Learn(5)

	require.Equal(t, []string{"fix: recurring failed-edit correction pattern"}, pipelinetest.Titles(report))
	item := h.Read(report.Created[0].Path)
	assert.Contains(t, item, "- edit-no-match (28)\n- file-not-read (5)\n")
	assert.Contains(t, item, "Prompt pattern: 28 of 33 are edit-no-match errors")
}

func TestNoDiagnosisNoItem(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{Extension: "py"}, 10, 20, 40)
	report := h.Learn(5)
	assert.Equal(t, []string{".py"}, pipelinetest.Subjects(report, "correction-trend"))
	assert.Empty(t, report.Created)
}

func TestOldCorrectionsAreOnlyCompactedAndOnlyOnceAQuarter(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{hub.TrendMetaFile: "\ufeff{\"owner\": \"theirs\"}\r\n"})
	h.Correct(h.Ago(200), 3, tide)
	assert.Equal(t, rule.Skipped, h.Learn(5).Phases.Phase(5).Status)
	meta := func(path string) string { return gjson.Get(h.Read(hub.TrendMetaFile), path).Raw }
	assert.Equal(t, `{"2030-Q3":{".py":3}}`, meta("quarters"))
	assert.Contains(t, h.Read(hub.TrendMetaFile), "\ufeff{\"owner\": \"theirs\"")

	h.Wait(89)
	h.Learn(5)
	assert.Equal(t, `"2031-03-04T16:15:00Z"`, meta("last_compaction"))
	h.Wait(1)
	h.Learn(5)
	assert.Equal(t, `"2031-06-02T16:15:00Z"`, meta("last_compaction"))
}

func TestADamagedMetaFileIsLeftAlone(t *testing.T) {
	h := pipelinetest.New(t, pipelinetest.Files{hub.TrendMetaFile: "<<<<<<< ours\n"})
	h.Correct(h.Now, 1, tide)
	report := h.Learn(5)
	require.Len(t, report.Warnings, 1)
	assert.Contains(t, report.Warnings[0].Message, hub.TrendMetaFile)
	assert.Equal(t, "<<<<<<< ours\n", h.Read(hub.TrendMetaFile))
}

func TestOneBadSessionIsNoTrend(t *testing.T) {
	for burst, filed := range map[bool]int{true: 0, false: 1} {
		h := pipelinetest.New(t, nil)
		for i := range 10 {
			h.CorrectWeekly(records.Correction{File: "a.py", SessionID: fmt.Sprint("s", i)}, 1, 2, 2)
			more := "s0"
			if !burst {
				more = fmt.Sprint("s", i)
			}
			h.Correct(h.Now, 3, records.Correction{File: "a.py", SessionID: more})
		}
		assert.Len(t, h.Learn(5).Created, filed, "burst: %v", burst)
	}
}
