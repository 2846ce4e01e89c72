package index

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"hubsync/internal/session/transcript"
)

func TestTheCausesOfAThreadsTokens(t *testing.T) {
	var thread Thread
	for i, step := range []struct {
		story string
		usage usage
		want  [causeCount]int64
	}{
		{"the first request", usage{CacheWrite5m: 20_000, Output: 100}, [...]int64{20_000, 0, 0, 0, 100}},
		{
			"a large file was read", usage{CacheRead: 20_000, CacheWrite5m: 11_000, LargeResults: 40_000},
			[...]int64{20_000, 0, 10_000, 1000, 0},
		},
		{"an advisor is asked", usage{Input: 500, Apart: true}, [...]int64{0, 0, 0, 500, 0}},
		{"the file is carried", usage{CacheRead: 31_000, CacheWrite5m: 1000}, [...]int64{20_000, 0, 10_000, 2000, 0}},
		{"the cache expired", usage{CacheRead: 5000, CacheWrite5m: 28_000}, [...]int64{5000, 27_000, 0, 1000, 0}},
		{"it was compacted", usage{CacheRead: 5000, CacheWrite5m: 17_000}, [...]int64{20_000, 0, 0, 2000, 0}},
		{
			"the client cut a huge result", usage{CacheRead: 22_000, CacheWrite5m: 6000, LargeResults: 4 * million},
			[...]int64{20_000, 0, 6000, 2000, 0},
		},
	} {
		reply := Reply{Usage: step.usage, Key: transcript.Key(i), Time: time.Unix(int64(i), 0)}
		thread.Follow(&reply)
		var got [causeCount]int64
		for cause, spent := range NewPrices(nil).ByCause(&reply) {
			got[cause] = spent.Tokens()
		}
		require.Equal(t, step.want, got, step.story)
	}
}

func TestEveryTokenHasOneCause(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var thread Thread
		prices := NewPrices(nil)
		number := func(most int64) int64 { return rapid.Int64Range(0, most).Draw(t, "number") }
		for range 20 {
			reply := Reply{Key: transcript.Key(number(3)), Time: time.Unix(number(9), 0), Usage: usage{
				Model: "claude-haiku-5-5", Input: number(9000), Output: number(9000), CacheRead: number(150_000),
				CacheWrite5m: number(50_000), CacheWrite1h: number(9000), LargeResults: number(90_000), WebSearches: number(1),
			}}
			thread.Follow(&reply)
			causes, want := prices.ByCause(&reply), prices.Of(&reply)
			for _, spent := range causes {
				require.GreaterOrEqual(t, min(spent.Input, spent.CacheRead, spent.CacheWrite), int64(0))
			}
			got := causes.Total()
			require.InDelta(t, want.USD, got.USD, 1e-9)
			got.USD = want.USD
			require.Equal(t, want, got)
		}
	})
}
