package history

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/session/index"
)

func (d desk) write(name string, rows ...string) (path string) {
	path = filepath.Join(d.hub.Home, filepath.FromSlash(name))
	require.NoError(d.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(d.t, os.WriteFile(path, []byte(strings.Join(rows, "\n")+"\n"), 0o600))
	return path
}

func (d desk) costBy(by string, f index.Filter) map[string]index.Spending {
	cost, err := d.Cost(d.t.Context(), by, f)
	require.NoError(d.t, err)
	rows := map[string]index.Spending{}
	for _, row := range cost.Rows {
		rows[row.Key] = row.Spending
	}
	return rows
}

// codexRow is written at noon on a day of March 2031.
func codexRow(day int, kind, payload string, args ...any) string {
	return fmt.Sprintf(`{"timestamp":"2031-03-%02dT12:00:00Z","type":%q,"payload":{%s}}`,
		day, kind, fmt.Sprintf(payload, args...))
}

func codexRequest(day int, total, output int64) string {
	return codexRow(day, "event_msg", `"type":"token_count","info":{"total_token_usage":{"output_tokens":%d},`+
		`"last_token_usage":{"output_tokens":%d}}`, total, output)
}

func TestAnOlderCodexForkCountsItsCopiedHistoryOnItsParentsDay(t *testing.T) {
	began := time.Date(2031, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, hasParent := range []bool{true, false} {
		d := newDesk(t)
		// With its parent at hand, a fork need not tell when its turns began.
		copiedTurn := codexRow(3, "event_msg", `"type":"task_started"`)
		if hasParent {
			d.write(".codex/sessions/rollout-parent.jsonl",
				codexRow(1, "session_meta", `"id":"parent"`), codexRequest(1, 900, 900))
		} else {
			copiedTurn = codexRow(3, "event_msg", `"type":"task_started","started_at":%d`, began.Unix())
		}
		d.write(".codex/sessions/rollout-fork.jsonl",
			codexRow(3, "session_meta", `"id":"fork","forked_from_id":"parent"`), codexRow(3, "session_meta", `"id":"parent"`),
			copiedTurn, codexRequest(3, 900, 900),
			codexRow(3, "event_msg", `"type":"task_started"`), codexRequest(3, 950, 50))

		require.EqualValues(t, 900, d.costBy("day", index.Filter{})["2031-03-01"].Output)
		require.Equal(t, map[string]index.Spending{"fork": {Output: 50, Unpriced: 50}},
			d.costBy("session", index.Filter{Since: began.AddDate(0, 0, 1)}))
	}
}

func TestCodexsServiceTierHoldsUntilItIsChanged(t *testing.T) {
	d := newDesk(t)
	const settings = `"type":"thread_settings_applied","thread_settings":{"service_tier":%q}`
	d.write(".codex/sessions/rollout-one.jsonl",
		codexRow(1, "session_meta", `"id":"one"`), codexRow(1, "turn_context", `"model":"gpt-6-astra"`),
		codexRow(1, "event_msg", settings, "priority"), codexRequest(1, 1e6, 1e6),
		codexRow(2, "event_msg", settings, "flex"), codexRequest(2, 2e6, 1e6),
		codexRow(3, "event_msg", settings, "default"), codexRequest(3, 3e6, 1e6))
	days := d.costBy("day", index.Filter{})
	require.Equal(t, []float64{100, 25, 50},
		[]float64{days["2031-03-01"].USD, days["2031-03-02"].USD, days["2031-03-03"].USD})
}

func claudeReply(id string, second int, usage string) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":"2031-03-01T12:00:%02dZ",`+
		`"message":{"id":%q,"model":"claude-opus-5","usage":{%s}}}`, second, id, usage)
}

func TestRepliesThatShareAGatewaysShortIDCountApart(t *testing.T) {
	d := newDesk(t)
	streamed := []string{
		claudeReply("msg_1", 1, `"output_tokens":1`), claudeReply("msg_1", 2, `"input_tokens":7,"output_tokens":100`),
	}
	d.write(".claude/projects/p/one.jsonl", streamed...)
	d.write(".claude/projects/p/fork.jsonl", streamed...)
	d.write(".claude/projects/p/two.jsonl", claudeReply("msg_1", 9, `"input_tokens":7,"output_tokens":20`))
	require.EqualValues(t, 120, d.outputTokens())
}

func TestCausesOutlastTheTranscriptAndHoldInAnyWindow(t *testing.T) {
	d := newDesk(t)
	rows := []string{
		claudeReply("a", 1, `"cache_creation_input_tokens":1000`),
		`{"type":"user","timestamp":"2031-03-01T12:00:02Z","message":{"content":[{"type":"tool_result","content":"` +
			strings.Repeat("é", 24_000) + `"}]}}`,
	}
	path := d.write(".claude/projects/p/one.jsonl", rows...)
	d.outputTokens()
	d.write(".claude/projects/p/one.jsonl", append(rows,
		claudeReply("b", 3, `"cache_read_input_tokens":400,"cache_creation_input_tokens":7000,"output_tokens":5`))...)
	d.outputTokens()
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.RemoveAll(d.hub.CacheDir()))

	tokens := map[string]int64{}
	for cause, spent := range d.costBy("cause", index.Filter{Since: time.Date(2031, 3, 1, 12, 0, 2, 0, time.UTC)}) {
		tokens[cause] = spent.Tokens()
	}
	want := map[string]int64{"start": 400, "cold-cache": 600, "large-output": 6000, "conversation": 400, "output": 5}
	require.Equal(t, want, tokens)
}

func TestTwoRepositoriesOfOneNameAreTwoRowsAlsoAfterTheirSessionsExpire(t *testing.T) {
	d := newDesk(t)
	for _, owner := range []string{"acme", "home"} {
		fleettest.NewTranscript(t, d.hub.Home, owner, "/srv/"+owner+"/app", fleettest.Start).Reply("one")
	}
	for range 2 {
		require.Equal(t, []string{"acme/app", "home/app"}, slices.Sorted(maps.Keys(d.costBy("project", index.Filter{}))))
		require.NoError(t, os.RemoveAll(filepath.Join(d.hub.Home, ".claude")))
	}
}
