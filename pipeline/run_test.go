package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/base/files"
	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
	"hubsync/internal/hub/workqueue"
	"hubsync/pipeline/internal/rule"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

// hubWithCandidates has two candidates over the threshold, and one under it.
func hubWithCandidates(t *testing.T) *hub.Hub {
	root := t.TempDir()
	require.NoError(t, state.Changes{Files: []state.Change{
		{Path: hub.ConfigFile, Content: []byte("version: 1\nprimary: alpha\n")},
		{
			Path:    workqueue.ScriptCandidate.Path(),
			Content: []byte("- **tidy** — 4 occurrences\n- **rare** — 2 occurrences (session: s1)\n"),
		},
		{Path: workqueue.HookCandidate.Path(), Content: []byte("- **check** — 3 occurrences\n")},
	}}.Apply(root))
	h, err := hub.Open(root, hub.Env{Hostname: "alpha", Now: func() time.Time { return fleettest.Start }})
	require.NoError(t, err)
	return h
}

// analysedWith runs the pipeline with one more rule, the last of its phase.
func analysedWith(ctx context.Context, h *hub.Hub, number int, work func(*rule.Input) error) *run {
	r := newRun(h, state.Snapshot{FS: h.WorkingTree()}, Options{})
	r.in.Rules = append(r.in.Rules, rule.Rule{
		Name: "planted", Phase: number,
		Input: func(context.Context, *rule.Input) rule.Signal { return rule.Signal{Count: 1, Noun: "thing"} },
		Check: func(context.Context, *rule.Input) rule.Verdict { return rule.Verdict{} },
		Store: func(_ context.Context, in *rule.Input) (string, error) { return "", work(in) },
	})
	r.analyse(ctx)
	return r
}

func runWith(ctx context.Context, h *hub.Hub, number int, work func(*rule.Input) error) *Result {
	r := analysedWith(ctx, h, number, work)
	r.file(false)
	return r.result()
}

func requireOnlyTheReport(t *testing.T, result *Result) {
	t.Helper()
	var paths []string
	for _, file := range result.Changes.Files {
		paths = append(paths, file.Path)
	}
	require.Equal(t, []string{hub.ReportsDir + "/2031-03-04-1615.json", hub.ReportsDir + "/2031-03-04-1615.md"}, paths)
	require.Empty(t, result.Report.Created)
	require.NotContains(t, string(result.Changes.Files[0].Content)+string(result.Changes.Files[1].Content), "WRK-00")
}

func TestAPanicInAnOptionalPhaseCostsThatPhaseAlone(t *testing.T) {
	result := runWith(t.Context(), hubWithCandidates(t), 7, func(*rule.Input) error { panic("boom") })

	require.NoError(t, result.Err)
	assert.Equal(t, rule.Failed, result.Report.Phases.Phase(7).Status)
	assert.Contains(t, result.Report.Phases.Phase(7).Notes, "boom")
	assert.NotEmpty(t, result.Report.Phases.Phase(8).Rules, "the next phase ran")
	requireOnlyTheReport(t, result)
}

func TestAMandatoryPhaseFailsTheRunButNotTheReport(t *testing.T) {
	broken := errors.New("broken | pipe")
	for _, number := range []int{1, 4} {
		result := runWith(
			t.Context(),
			hubWithCandidates(t),
			number,
			func(in *rule.Input) error {
				in.Edits.Write("half-made.md", []byte("x"))
				return broken
			},
		)
		require.ErrorIs(t, result.Err, broken)
		requireOnlyTheReport(t, result)
		assert.Contains(t, result.Report.Markdown(), `| FAILED | broken \| pipe |`)
		assert.Contains(t, result.Report.Markdown(), "| 7 Candidates | SKIPPED | a mandatory phase failed |\n")
	}
}

func TestAnInterruptedRunKeepsOnlyItsReport(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	result := runWith(ctx, hubWithCandidates(t), 7, func(*rule.Input) error {
		interrupt()
		return nil
	})
	require.ErrorIs(t, result.Err, context.Canceled)
	requireOnlyTheReport(t, result)
	assert.Equal(t, "interrupted", result.Report.Phases.Phase(9).Notes)
}

func TestAnUnpublishedRunClaimsNoItem(t *testing.T) {
	h := hubWithCandidates(t)
	result := Run(t.Context(), h, state.Snapshot{FS: h.WorkingTree()}, Options{})
	require.Len(t, result.Report.Created, 2)

	left := result.ReportOnly(errors.New("the remote said no"))
	requireOnlyTheReport(t, left)
	assert.Contains(t, left.Report.Markdown(), "WRK items created: 0")
	assert.Contains(t, left.Report.Markdown(), "the remote said no")
	assert.Len(t, left.Report.Held, 2)
}

func titlesInQueue(t *testing.T, h *hub.Hub) []string {
	items, _, err := workqueue.Read(h.WorkingTree())
	require.NoError(t, err)
	var titles []string
	for _, item := range items {
		titles = append(titles, strings.TrimSuffix(item.Title, " — auto-actioned from candidates"))
	}
	return slices.Sorted(slices.Values(titles))
}

func TestAKillAfterAnyWriteLosesAndDoublesNothing(t *testing.T) {
	for written, total := 0, 1; written <= total; written++ {
		h := hubWithCandidates(t)
		changes := Run(t.Context(), h, state.Snapshot{FS: h.WorkingTree()}, Options{}).Changes
		total, changes.Files = len(changes.Files), changes.Files[:written]
		require.NoError(t, changes.Apply(h.Root))

		require.NoError(t, Learn(t.Context(), h, Options{}).Err)
		require.Equal(t, []string{"[hook]: check", "[script]: tidy"}, titlesInQueue(t, h), "killed after %d writes", written)
		require.NoError(t,
			files.AppendLine(h.Path(workqueue.ScriptCandidate.Path()), []byte("- **rare** — 1 occurrence (session: s2)"), 0o644))
		report := Learn(t.Context(), h, Options{}).Report
		require.Equal(t, []string{"[hook]: check", "[script]: rare", "[script]: tidy"}, titlesInQueue(t, h),
			"killed after %d writes", written)
		require.Equal(t, 3, report.Phases.Findings("candidate")[0].Count)
	}
}

func TestACandidateAppendedDuringARunIsKept(t *testing.T) {
	h := hubWithCandidates(t)

	r := analysedWith(t.Context(), h, rule.Review, func(*rule.Input) error {
		return files.AppendLine(h.Path(workqueue.ScriptCandidate.Path()), []byte("- **late** — 5 occurrences"), 0o644)
	})
	r.file(true)
	require.NoError(t, r.apply())

	require.NoError(t, Learn(t.Context(), h, Options{}).Err)
	assert.Equal(t, []string{"[hook]: check", "[script]: late", "[script]: tidy"}, titlesInQueue(t, h))
}

func TestAReportThatCannotBeWrittenIsOnlyAWarning(t *testing.T) {
	h := hubWithCandidates(t)
	require.NoError(t, os.WriteFile(h.Path(hub.ReportsDir), nil, 0o644))
	result := Learn(t.Context(), h, Options{})
	require.NoError(t, result.Err)
	assert.Equal(t, rule.Failed, result.Report.Phases.Phase(LastPhase).Status)
	assert.Len(t, result.Report.Created, 2)
}

func TestItemsThatCannotBeSavedAreNotClaimed(t *testing.T) {
	h := hubWithCandidates(t)
	require.NoError(t, files.Write(filepath.Join(h.Path(hub.QueueDir), "pending"), nil, 0o644))
	result := Learn(t.Context(), h, Options{})
	require.ErrorContains(t, result.Err, "save the results")
	assert.Empty(t, result.Report.Created)
	_, err := fs.Stat(h.WorkingTree(), result.Report.Path)
	assert.NoError(t, err)
}
