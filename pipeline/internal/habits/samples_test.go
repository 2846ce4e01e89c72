package habits_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/hub"
	"hubsync/internal/session/index"
	"hubsync/pipeline"
)

// The counts are those of the findings that docs/findings.md judges. If they change, read the findings again.
func TestRealSessionsGiveTheFindingsThatWereJudged(t *testing.T) {
	const sample = "../../../../shared/samples/real-sessions.tar.xz"
	if _, err := os.Stat(sample); err != nil {
		t.Skip("needs " + sample)
	}
	dir := t.TempDir()
	require.NoError(t, exec.Command("tar", "xf", sample, "-C", dir).Run())
	for person, want := range map[string]map[string]int{
		"a": {"repeated-mistake": 5, "run-first": 1, "slow-hook": 1},
		"b": {"repeated-mistake": 2, "run-first": 1, "slow-hook": 1},
		"c": {"repeated-mistake": 4, "slow-hook": 1},
		"d": {"cold-return": 1, "repeated-mistake": 3, "slow-hook": 1},
		"e": {"cold-return": 1, "repeated-mistake": 1, "failing-hook": 1},
		"f": {"repeated-mistake": 2, "repeated-refusal": 2},
	} {
		env := hub.Env{
			Hostname:  "alpha",
			Variables: map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(dir, "real-sessions", person)},
			Now:       func() time.Time { return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) },
		}
		found, err := pipeline.FindInsights(t.Context(), env, nil, index.Filter{})
		require.NoError(t, err)
		got := map[string]int{}
		for _, finding := range found.Findings {
			got[finding.Rule]++
			assert.NotEmpty(t, finding.Fix)
		}
		assert.Equal(t, want, got, person)
	}
}
