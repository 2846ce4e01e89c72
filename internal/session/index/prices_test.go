package index

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

const million = 1_000_000

type usage = transcript.Usage

func TestListPrices(t *testing.T) {
	for request, usd := range map[usage]float64{
		{Model: "claude-opus-5", Input: million, Output: million, CacheRead: million}:   30.50,
		{Model: "claude-opus-4-5-20251101", CacheWrite5m: million}:                      6.25,
		{Model: "claude-opus-4-20250514", CacheWrite1h: million}:                        30,
		{Model: "claude-opus-4-6[1m]", CacheRead: million, Speed: "fast", Geo: "us"}:    3.30,
		{Model: "claude-haiku-5-5", Input: 100_000}:                                     0.01,
		{Model: "claude-haiku-5-5", Input: 100_000, CacheRead: 100_000, WebSearches: 2}: 0.075,
	} {
		got := NewPrices(nil).Of(request)
		assert.InDelta(t, usd, got.USD, 1e-9, "%+v", request)
		assert.Zero(t, got.Unpriced)
	}
}

func TestWhatHasNoKnownPriceIsNeverGuessed(t *testing.T) {
	for _, model := range []string{"claude-opus-5-9", "claude-opus-4-9-20310304", "gpt-6.3-astra", ""} {
		got := NewPrices(nil).Of(usage{Model: model, Input: million, Output: 1})
		assert.Equal(t, Spending{Input: million, Output: 1, Unpriced: million + 1}, got, model)
	}
}

func TestTheConfigOverridesAPriceOrAddsAModel(t *testing.T) {
	table := NewPrices(hub.Prices{"claude-opus-5": {Input: new(1.0)}, "Local-Model": {Input: new(0.0), Output: new(2.0)}})
	opus := table.Of(usage{Model: "claude-opus-5-20310304", Input: million, Output: million, CacheWrite1h: million})
	assert.InDelta(t, 1+25+2, opus.USD, 1e-9)
	local := table.Of(usage{Model: "local-model", Input: million, Output: million, CacheRead: 7})
	assert.Equal(t, Spending{Input: million, Output: million, CacheRead: 7, USD: 2, Unpriced: 7}, local)
}
