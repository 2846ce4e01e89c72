package backlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/hub/records"
	"hubsync/internal/hub/workqueue"
	pt "hubsync/pipeline/internal/pipelinetest"
)

// work records sessions in the hour before the clock, which it first moves on by a day.
func work(h *pt.Hub, sessions int, calls string) {
	h.Wait(1)
	for i := range sessions {
		id := fmt.Sprint(h.Now.Format("day02-"), i, len(calls))
		h.Write(pt.TranscriptDir+"/"+id+".jsonl", pt.Session{ID: id, Start: h.Now.Add(-time.Hour), Calls: calls}.Transcript())
	}
}

const (
	fails = "$ scripts/load.sh!"
	works = "$ scripts/load.sh"
)

// finished returns a hub with a finished item about a script that failed in four sessions.
func finished(t *testing.T) (*pt.Hub, string) {
	h := pt.New(t, nil)
	work(h, 4, fails)
	created := h.Learn(7).Created
	require.Len(t, created, 1)
	item := h.Read(created[0].Path)
	for _, part := range []string{"## Fix\nRemove the cause", "`hubsync sessions show day05-",
		"So far it is 4 in 4 sessions."} {
		require.Contains(t, item, part)
	}
	h.Close(created[0], "done")
	done := strings.Replace(created[0].Path, "pending", "done", 1)
	h.Write(done, h.Read(created[0].Path))
	require.NoError(t, os.Remove(filepath.Join(h.Dir, created[0].Path)))
	return h, done
}

func TestAVerdictWaitsForTenChancesAndIsWrittenOnce(t *testing.T) {
	h, item := finished(t)
	work(h, 30, "Grep")
	work(h, 9, works)
	assert.Contains(t, h.Learn(6).Markdown(),
		"too early to tell: 4 in 4 sessions before it was finished, 0 in 9 sessions since")
	assert.NotContains(t, h.Read(item), "Verdict")

	work(h, 1, works)
	const verdict = "helped: 4 in 4 sessions before it was finished, 0 in 10 sessions since"
	assert.Regexp(t, `\*\*Verdict:\*\* WRK-001 .*: `+verdict, h.Learn(6).Markdown())
	judged := h.Read(item)
	assert.Contains(t, judged, "## Verdict, 2031-03-08\n"+verdict+".\n")

	work(h, 1, works)
	report := h.Learn(6)
	assert.Equal(t, verdict, report.Items[0].Effect)
	assert.NotContains(t, report.Markdown(), "Verdict:")
	assert.Equal(t, judged, h.Read(item))
}

func TestAnItemThatDidNotHelpIsReopenedAndCanBeFinishedAgain(t *testing.T) {
	h, done := finished(t)
	work(h, 10, fails)
	report := h.Learn(6, 7)
	assert.Equal(t, "reopened", report.Items[0].State)
	assert.Empty(t, report.Created)
	assert.Empty(t, h.Read(done))
	reopened := workqueue.Created{Path: strings.Replace(done, "done", "pending", 1)}
	assert.Contains(t, h.Read(reopened.Path),
		"did not help: 4 in 4 sessions before it was finished, 10 in 10 sessions since. Reopened.")

	h.Wait(1)
	assert.Equal(t, "open", h.Learn(6, 7).Items[0].State)
	h.Close(reopened, "done")
	work(h, 10, works)
	assert.Contains(t, h.Learn(6).Items[0].Effect, "helped: 14 in 14 sessions")
}

func TestAFullQueueReopensNothing(t *testing.T) {
	h, done := finished(t)
	h.Write(hub.ConfigFile, pt.Config+"pipeline: {max_open_items: 1}\n")
	fileScript(h, "pending", 2, 1)
	work(h, 10, fails)
	assert.Contains(t, h.Learn(6).Markdown(), "did not help")
	assert.Contains(t, h.Read(done), "status: done")
}

func TestTheRateBeforeOutlastsItsSessions(t *testing.T) {
	h, _ := finished(t)
	h.Wait(45)
	work(h, 10, works)
	assert.Contains(t, h.Learn(6).Items[0].Effect, "helped: 4 in 4 sessions before")
}

func TestCorrectionsAndCandidatesAreMeasuredByWorkingDays(t *testing.T) {
	h := pt.New(t, nil)
	for _, file := range []string{"a.md", "a.yaml"} {
		h.CorrectWeekly(records.Correction{File: file}, 10, 20, 30)
	}
	h.Append(scripts, "- **cured** — 4 occurrences (session: s1)", "- **back** — 3 occurrences (session: s1)")
	for _, item := range h.Learn(5, 7).Created {
		h.Close(item, "done")
	}
	for day := range 10 {
		h.Wait(1)
		h.Correct(h.Now, 20, records.Correction{File: "a.yaml"})
		h.Append(scripts, fmt.Sprintf("- **back** — 1 occurrence (session: later%d)", day))
		h.Learn(7)
	}
	var effects []string
	for _, item := range h.Learn(6).Items {
		effects = append(effects, strings.Replace(item.Effect, " working days before it was finished", "", 1))
	}
	assert.Equal(t, []string{
		"helped: 60 in 3, 0 in 10 working days since", "did not help: 60 in 3, 200 in 10 working days since",
		"helped: 4 in 3, 0 in 10 working days since", "did not help: 3 in 3, 10 in 10 working days since",
	}, effects)
}
