package transcript

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

const samples = "../../../../shared/samples/"

// totals counts each key once, as a user of the package must.
type totals struct {
	Sessions, Prompts, Replies, Calls, Failures int
	Input, Output, Written, Cached              int64
}

func totalsOf(t *testing.T, roots ...Root) (sum totals) {
	t.Helper()
	listing, err := List(t.Context(), roots)
	require.NoError(t, err)
	require.Empty(t, listing.Damage)
	sessions, seen, usage := map[string]bool{}, map[Key]bool{}, map[Key]Usage{}
	for _, file := range listing.Files {
		var c Cursor
		require.NoError(t, file.Read(t.Context(), &c, func(e *Event) {
			switch {
			case e.Kind == KindUsage:
				if e.Usage.Output >= usage[e.Key].Output {
					usage[e.Key] = e.Usage
				}
			case seen[e.Key]:
			case e.Typed() != "":
				sum.Prompts++
			case e.Kind == KindReply:
				sum.Replies++
			case e.Kind == KindCall:
				sum.Calls++
			case e.Outcome == Failed:
				sum.Failures++
			}
			seen[e.Key] = true
		}))
		require.Empty(t, c.Problems(file.Path))
		sessions[c.Session.ID] = true
	}
	sum.Sessions = len(sessions)
	for _, u := range usage {
		sum.Input += u.Input
		sum.Output += u.Output
		sum.Written += u.CacheWrite5m + u.CacheWrite1h
		sum.Cached += u.CacheRead
	}
	return sum
}

func TestTheCapturedSessionsOfOtherAgentsGiveTheirTotals(t *testing.T) {
	if _, err := os.Stat(samples); err != nil {
		t.Skip("the samples are not here")
	}
	// The three kinds of input add up to what the agents themselves call input.
	for dir, want := range map[string]totals{
		"codex/0.98.0":               {1, 2, 2, 4, 2, 21000 - 8400, 300, 0, 8400},
		"codex/0.177.3-direct-tools": {1, 2, 2, 4, 2, 21000 - 8400 - 600, 300, 600, 8400},
		"codex/0.177.3":              {3, 4, 3, 4, 2, 28000 - 11200 - 700, 350, 700, 11200},
		"codex/0.177.3-subagent":     {1, 3, 4, 6, 2, 55000 - 22000 - 1000, 500, 1000, 22000},
		"agents/copilot/transcripts": {1, 1, 1, 4, 2, 5000 - 2000, 250, 0, 2000},
		"gemini/0.72.0":              {1, 2, 2, 4, 2, 21000 - 8400, 180 + 120, 0, 8400},
		"gemini/0.30.0":              {1, 2, 2, 4, 2, 12000 - 4800, 90 + 60, 0, 4800},
	} {
		require.Equal(t, want, totalsOf(t, Root{Folder: "other", Dir: samples + dir}), dir)
	}
}
