package habits_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub/records"
	"hubsync/pipeline/internal/pipelinetest"
)

func TestMain(m *testing.M) { os.Exit(fleettest.Main(m)) }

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

func TestALinterThatMostlyPassesNeedsNoHook(t *testing.T) {
	for calls, filed := range map[string]int{"$ ruff!, $ ruff, $ ruff": 0, "$ ruff!, $ ruff!, $ ruff": 1} {
		h := pipelinetest.New(t, pipelinetest.Turns(pipelinetest.Times(4, calls)...))
		h.CorrectWeekly(records.Correction{File: "a.py", Type: records.Lint, Tool: "Bash", SessionID: "s0"}, 1, 1)
		assert.Len(t, h.Learn(7).Created, filed, calls)
	}
}
