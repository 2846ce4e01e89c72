package index

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"hubsync/internal/dev/fleettest"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

const million = 1_000_000

type usage = transcript.Usage

func spend(prices *Prices, u usage) Spending {
	return prices.Of(&Reply{Usage: u, Time: fleettest.Start})
}

func TestListPrices(t *testing.T) {
	for request, usd := range map[usage]float64{
		{Model: "claude-opus-5", Input: million, Output: million, CacheRead: million}:   30.50,
		{Model: "claude-opus-4-5-20251101", CacheWrite5m: million}:                      6.25,
		{Model: "claude-opus-4-20250514", CacheWrite1h: million}:                        30,
		{Model: "claude-opus-4-6[1m]", CacheRead: million, Speed: "fast", Geo: "us"}:    3.30,
		{Model: "claude-haiku-5-5", Input: 100_000}:                                     0.01,
		{Model: "claude-haiku-5-5", Input: 100_000, CacheRead: 100_000, WebSearches: 2}: 0.075,
		{Model: "claude-sonnet-4-5", Input: million}:                                    3,

		{Model: "gpt-6.3-astra", Input: 72_000, CacheWrite5m: 200_000}:   2.576,
		{Model: "gpt-6.3-astra", Input: million, Output: million}:        16 + 60,
		{Model: "gpt-6.3-astra", CacheRead: million, Speed: "fast"}:      1.60,
		{Model: "gpt-5.5", Output: million, Speed: "fast"}:               75,
		{Model: "gpt-5.5", Output: million, Speed: "flex"}:               15,
		{Model: "gemini-3.1-pro-preview", Input: million, Output: 1_000}: 4.018,
	} {
		got := spend(NewPrices(nil), request)
		assert.InDelta(t, usd, got.USD, 1e-9, "%+v", request)
		assert.Zero(t, got.Unpriced)
	}
}

func TestARequestCostsWhatItDidOnItsDay(t *testing.T) {
	for month, usd := range map[time.Month]float64{time.July: 30, time.September: 20} {
		day := time.Date(2026, month, 1, 0, 0, 0, 0, time.UTC)
		request := Reply{Usage: usage{Model: "gpt-5.6-sol", Output: million}, Time: day}
		assert.InDelta(t, usd, NewPrices(nil).Of(&request).USD, 1e-9)
	}
}

func TestTheNamesOfCloudsAndGateways(t *testing.T) {
	for model, usd := range map[string]float64{
		"global.anthropic.claude-opus-4-6-v1":                          25,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0":                 16.5,
		"bedrock/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0":      5.5,
		"anthropic.claude-3-5-haiku-20241022-v1:0":                     4,
		"arn:aws:bedrock:eu-west-1:1:x/eu.anthropic.claude-opus-5[1m]": 27.5,
		"claude-sonnet-4-5@20250929":                                   15,
		"vertex_ai/claude-3-5-sonnet-v2@20241022":                      15,
		"openrouter/anthropic/claude-opus-4.6":                         25,
		"anthropic-claude-opus-5":                                      25,
		"openai/gpt-5.2-2025-12-11":                                    14,
		"models/gemini-2.5-pro":                                        10,
	} {
		assert.InDelta(t, usd, spend(NewPrices(nil), usage{Model: model, Output: million}).USD, 1e-9, model)
	}
}

func TestEveryModelThatTheClientsOfferHasAPrice(t *testing.T) {
	for model := range strings.FieldsSeq(`
		claude-fable-5-2 claude-fable-5-1 claude-opus-5-6 claude-opus-5-5 claude-sonnet-5-6 claude-haiku-5-5
		gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6-astra gpt-6.1-sol gpt-6.1-terra gpt-6-sol gpt-6-luna
		gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna gpt-5.5
		gemini-2.5-pro gemini-2.5-flash gemini-2.5-flash-lite gemini-3-pro-preview gemini-3-flash-preview
		gemini-3.1-pro-preview gemini-3.1-pro-preview-customtools gemini-3.1-flash-lite gemini-3.5-flash
		gemini-3.5-flash-lite gemini-3.8-flash gemma-4-31b-it gemma-4-26b-a4b-it`) {
		assert.Zero(t, spend(NewPrices(nil), usage{Model: model, Input: 1, Output: 1, CacheRead: 1}).Unpriced, model)
	}
}

func TestWhatHasNoKnownPriceIsNeverGuessed(t *testing.T) {
	for _, u := range []usage{
		{Model: "claude-opus-5-9"}, {Model: "claude-opus-4-9-20310304"}, {Model: "us.anthropic.claude-opus-9-v1:0"},
		{Model: "gpt-5.5-turbo"}, {Model: "openai/gpt-5.5:free"}, {Model: ""}, {Model: "gpt-5.5", Speed: "warp"},
		{Model: "gpt-6.3-astra", Speed: "flex"},
	} {
		u.Input, u.Output = million, 1
		assert.Equal(t, Spending{Input: million, Output: 1, Unpriced: million + 1}, spend(NewPrices(nil), u), u.Model)
	}
}

func TestTheConfigOverridesAPriceOrAddsAModel(t *testing.T) {
	table := NewPrices(hub.Prices{"claude-opus-5": {Input: new(1.0)}, "Local-Model": {Input: new(0.0), Output: new(2.0)}})
	opus := spend(table, usage{Model: "claude-opus-5-20310304", Input: million, Output: million, CacheWrite1h: million})
	assert.InDelta(t, 1+25+2, opus.USD, 1e-9)
	local := spend(table, usage{Model: "local-model", Input: million, Output: million, CacheRead: 7})
	assert.Equal(t, Spending{Input: million, Output: million, CacheRead: 7, USD: 2, Unpriced: 7}, local)
}
