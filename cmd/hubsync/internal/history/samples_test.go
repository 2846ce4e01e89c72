package history

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/index"
)

// sample returns the path of real sessions, which are kept beside the project.
func sample(t *testing.T, name string) string {
	path, err := filepath.Abs("../../../../../shared/samples/" + name)
	require.NoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Skip("there are no samples beside the project")
	}
	fleettest.Need(t, "tar")
	return path
}

func spendingIn(t *testing.T, env hub.Env) (*Service, index.Spending) {
	env.Hostname, env.CacheHome, env.Now = "alpha", t.TempDir(), time.Now
	s, err := New(env, nil)
	require.NoError(t, err)
	cost, err := s.Cost(t.Context(), "model", index.Filter{})
	require.NoError(t, err)
	require.Empty(t, cost.Warnings)
	return s, cost.Total
}

// An independent script counted the sessions, calls and tokens. The dollars are ccusage's.
func TestSixPeoplesTokensAndCost(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, exec.Command("tar", "xf", sample(t, "real-sessions.tar.xz"), "-C", dir).Run())
	for person, want := range map[string]struct {
		counts [6]int64
		usd    float64
	}{
		"a": {[6]int64{98, 3493, 11_680, 213_554, 7_946_760, 203_595_372}, 161.73},
		"b": {[6]int64{66, 4952, 90_585, 86_212, 9_197_334, 190_410_121}, 170.67},
		"c": {[6]int64{40, 4965, 101_165, 281_760, 9_077_629, 317_133_249}, 242.06},
		"d": {[6]int64{48, 4025, 234_495, 2_711_232, 16_164_702, 743_422_222}, 615.05},
		"e": {[6]int64{68, 8042, 170_607, 265_793, 28_678_742, 620_433_697}, 559.92},
		"f": {[6]int64{24, 843, 12_588, 126_160, 1_599_752, 44_804_287}, 39.35},
	} {
		moved := map[string]string{"CLAUDE_CONFIG_DIR": filepath.Join(dir, "real-sessions", person)}
		s, spent := spendingIn(t, hub.Env{Variables: moved})
		listed, err := s.List(t.Context(), Request{})
		require.NoError(t, err)
		var calls int64
		for _, session := range listed.Sessions {
			calls += int64(session.Calls)
		}
		got := [6]int64{int64(listed.Total), calls, spent.Input, spent.Output, spent.CacheWrite, spent.CacheRead}
		assert.Equal(t, want.counts, got, person)
		assert.InDelta(t, want.usd, spent.USD, 0.005, person)
	}
}

// An independent script counted the tokens that were written to the cache again, for three of the people.
func TestElevenPeoplesCausesAddUp(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"real-sessions.tar.xz", "more-sessions.tar.xz"} {
		require.NoError(t, exec.Command("tar", "xf", sample(t, name), "-C", dir).Run())
	}
	people, _ := filepath.Glob(filepath.Join(dir, "*", "?"))
	require.Len(t, people, 11)
	writtenAgain := map[string]int64{"g": 13_119_750, "h": 1_570_701, "i": 14_047_872}
	for _, person := range people {
		s, total := spendingIn(t, hub.Env{Variables: map[string]string{"CLAUDE_CONFIG_DIR": person, "CODEX_HOME": person}})
		cost, err := s.Cost(t.Context(), "cause", index.Filter{})
		require.NoError(t, err)
		var sum index.Spending
		for _, row := range cost.Rows {
			sum.Add(row.Spending)
			if want := writtenAgain[filepath.Base(person)]; want > 0 && row.Key == "cold-cache" {
				assert.InEpsilon(t, want, row.Tokens(), 0.1, person)
			}
		}
		assert.InDelta(t, total.USD, sum.USD, 1e-6, person)
		sum.USD = total.USD
		assert.Equal(t, total, sum, person)
	}
}

func TestCodexAndGeminiSamples(t *testing.T) {
	// Their own input includes what was read from the cache and written to it.
	for name, want := range map[string][3]int64{
		"codex/0.177.3":              {28_000, 11_200, 350},
		"codex/0.177.3-subagent":     {55_000, 22_000, 500},
		"codex/0.177.3-direct-tools": {21_000, 8400, 300},
		"codex/0.98.0":               {21_000, 8400, 300},
		"gemini/0.72.0":              {21_000, 8400, 180 + 120},
		"gemini/0.30.0":              {12_000, 4800, 90 + 60},
	} {
		home := t.TempDir()
		require.NoError(t, os.CopyFS(filepath.Join(home, "."+filepath.Dir(name)), os.DirFS(sample(t, name))))
		s, spent := spendingIn(t, hub.Env{Home: home})
		assert.Equal(t, want, [3]int64{spent.Input + spent.CacheWrite + spent.CacheRead, spent.CacheRead, spent.Output}, name)
		assert.Zero(t, spent.Unpriced, name)

		for _, query := range []string{"greeting", "missing.txt", "hello"} {
			found, err := s.Search(t.Context(), Request{Query: query})
			require.NoError(t, err)
			require.NotEmpty(t, found.Sessions, "%s in %s", query, name)
			page, err := s.Show(t.Context(), PageRequest{Place: found.Sessions[0].Hits[0].At})
			require.NoError(t, err)
			focus := ""
			for _, entry := range page.Entries {
				if entry.Focus {
					focus += entry.Text + entry.Output
				}
			}
			assert.Contains(t, focus, query, name)
		}
	}
}
