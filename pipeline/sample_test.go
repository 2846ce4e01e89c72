package pipeline_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/pipeline"
	pt "hubsync/pipeline/internal/pipelinetest"
)

// twoScreens is in lines.
const twoScreens = 100

// The figures are those of an independent count of two months of a real hub.
func TestTheSampleHub(t *testing.T) {
	fleettest.Need(t, "tar")
	t.Parallel()
	const sample = "../../shared/samples/hub.tar.gz"
	if _, err := os.Stat(sample); err != nil {
		t.Skip("the sample hub is not beside the project")
	}
	dir := t.TempDir()
	output, err := exec.Command("tar", "-xzf", sample, "-C", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	h := pt.In(t, filepath.Join(dir, "hub"), nil)

	h.Now = time.Date(2026, time.March, 20, 0, 0, 0, 0, time.UTC)
	report := h.LearnWith(pipeline.Options{DryRun: true})
	require.Equal(t, []string{".py"}, pt.Subjects(report, "correction-trend"))
	assert.Equal(t, []int{18, 108, 140}, report.Trends[0].Weeks[9:])
	assert.Equal(t, "WRK-5132", report.Created[0].ID)
	assert.LessOrEqual(t, strings.Count(report.Markdown(), "\n"), twoScreens)

	twin, err := report.Files()
	require.NoError(t, err)
	assert.Less(t, len(twin[0].Content), 30<<10)

	h.Wait(6)
	report = h.LearnWith(pipeline.Options{DryRun: true})
	assert.Empty(t, report.Phases.Phase(5).Findings)
	assert.Equal(t, []int{641, 1773, 2229, 272, 1350}, report.CorrectionsPerWeek)
	for name, want := range map[string][3]int{"corrections": {60, 8319, 0}, "session-signals": {375, 10070, 1}} {
		source := report.Sources[name]
		assert.Equal(t, want, [3]int{source.Files, source.Records, source.Damaged}, name)
	}
}
