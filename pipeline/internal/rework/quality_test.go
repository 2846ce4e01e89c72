package rework_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/fleettest"
	"hubsync/internal/records"
	"hubsync/pipeline/internal/pipelinetest"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

func TestAFileEditedThriceWithoutItsOwnTestNeedsTests(t *testing.T) {
	m := fleettest.New(t, "alpha").Machine("alpha")
	m.Write("lib/committed_test.go", "")
	m.Commit("Test it")
	h := pipelinetest.In(
		t,
		m.Dir,
		pipelinetest.Turns(
			pipelinetest.Session{ID: "s1", Start: fleettest.Start.AddDate(0, 0, -1), Calls: "Write web/written.spec.ts"}),
	)
	for file, n := range map[string]int{
		"lib/tide.py": 3, "tests/test_other.py": 3,
		"lib/twice.py": 2, "docs/notes.md": 9, "/tmp/probe.py": 9,
		"lib/corrected.py": 3, "tests/unit/test_corrected.py": 1, "lib/committed.go": 3, "web/written.ts": 3,
	} {
		h.Correct(h.Now, n, records.Correction{File: file})
	}
	h.Correct(h.Ago(8), 3, records.Correction{File: "lib/twice.py"})
	h.Correct(h.Now, 3, records.Correction{File: "lib/rewritten.py", Tool: "Write"})

	assert.Equal(t, []string{"add tests for lib/tide.py"}, pipelinetest.Titles(h.Learn(7)))
}

func TestALongPathKeepsItsFileNameInTheTitle(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.Correct(h.Now, 3, records.Correction{File: strings.Repeat("a-long-folder-name/", 5) + "tide.py"})
	assert.Equal(t, []string{"add tests for …/a-long-folder-name/a-long-folder-name/a-long-folder-name/tide.py"},
		pipelinetest.Titles(h.Learn(7)))
}

func TestLintInTwoWeeksRunningNeedsAHook(t *testing.T) {
	lint := records.Correction{File: "a.sh", Type: records.Lint, Tool: "Bash"}
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(lint, 5, 0, 5)
	assert.Empty(t, h.Learn(7).Created)

	h.CorrectWeekly(lint, 1, 0)
	assert.Equal(t, []string{"add pre-commit lint hook / fix config for lint errors in .sh files"},
		pipelinetest.Titles(h.Learn(7)))
}

func TestARecurringArchitecturalFaultNeedsAGuardrail(t *testing.T) {
	fault := func(errorText string) records.Correction {
		return records.Correction{File: "a.py", Tool: "Bash", Type: records.Test, ErrorClass: errorText}
	}
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(fault("ImportError: most likely due to a circular import"), 3)
	h.CorrectWeekly(fault("hardcoded-literal"), 1, 1)
	h.CorrectWeekly(fault("god-object"), 2)
	h.CorrectWeekly(fault("assertion"), 5, 5)
	assert.Equal(t, []string{"add guardrail hook for circular-import", "add guardrail hook for hardcoded-literal"},
		pipelinetest.Titles(h.Learn(7)))
}

func TestUntypedCorrectionsAreNoSignalForLintOrArchitecture(t *testing.T) {
	h := pipelinetest.New(t, nil)
	h.CorrectWeekly(records.Correction{File: "a.md"}, 5, 5)
	report := h.Learn(7)
	for _, rule := range []string{"lint-recurring", "architecture-recurring"} {
		require.Equal(t, rule, report.Phases.Rule(rule).Name)
		assert.False(t, report.Phases.Rule(rule).Available)
	}
}
