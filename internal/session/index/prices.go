package index

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// This file turns tokens into US dollars at list prices, which are not what a subscriber pays.

// unknown stands for a price or a factor that is not known. The tokens it applies to are unpriced.
const unknown = -1

// price is in dollars for a million tokens.
type price struct {
	input, output, cacheRead, cacheWrite, cacheWrite1h float64

	fast float64 // the factor in fast mode; 0 if the model has none
	// A request whose prompt has more than longAbove tokens costs more by these factors.
	longAbove             int64
	longInput, longOutput float64
}

// Prices holds the price of each model.
type Prices map[string]price

// NewPrices returns the list prices with the config's laid over them.
func NewPrices(overrides hub.Prices) Prices {
	table := Prices(list())
	// In order, so that NAME-20310304 builds on the override of NAME.
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		override := overrides[name]
		p, listed := table.lookUp(name)
		if !listed {
			p = price{input: unknown, output: unknown, cacheRead: unknown, cacheWrite: unknown, cacheWrite1h: unknown}
		}
		if override.Input != nil {
			usual := other(*override.Input, 0, 0)
			if strings.Contains(strings.ToLower(name), "claude") {
				usual = claude(*override.Input, 0, 0)
			}
			p.input, p.cacheWrite, p.cacheWrite1h = usual.input, usual.cacheWrite, usual.cacheWrite1h
			// Whoever states a price gets it at every length of prompt.
			p.longAbove = 0
		}
		replace(&p.output, override.Output)
		replace(&p.cacheRead, override.CacheRead)
		replace(&p.cacheWrite, override.CacheWrite)
		replace(&p.cacheWrite1h, override.CacheWrite1h)
		table[strings.ToLower(name)] = p
	}
	return table
}

func replace(usd, override *float64) {
	if override != nil {
		*usd = *override
	}
}

// lookUp knows that NAME-20310304, NAME@20310304 and NAME[1m] are the model NAME. It guesses nothing else.
func (t Prices) lookUp(model string) (price, bool) {
	name := strings.TrimSuffix(strings.ToLower(model), "[1m]")
	if p, listed := t[name]; listed {
		return p, true
	}
	undated := strings.TrimRight(name, "0123456789")
	if len(name)-len(undated) != len("20310304") {
		return price{}, false
	}
	p, listed := t[strings.TrimRight(undated, "-@")]
	return p, listed
}

// Spending is a sum of requests.
type Spending struct {
	Input      int64   `json:"input_tokens"` // uncached
	Output     int64   `json:"output_tokens"`
	CacheWrite int64   `json:"cache_write_tokens"`
	CacheRead  int64   `json:"cache_read_tokens"`
	USD        float64 `json:"usd"`
	Unpriced   int64   `json:"unpriced_tokens"` // of the tokens above, those that USD leaves out
}

// Add adds more to the sum.
func (s *Spending) Add(more Spending) {
	s.Input += more.Input
	s.Output += more.Output
	s.CacheWrite += more.CacheWrite
	s.CacheRead += more.CacheRead
	s.USD += more.USD
	s.Unpriced += more.Unpriced
}

// Of prices one request. Do not pass it a sum of requests, since the length of a prompt can change the price.
func (t Prices) Of(u transcript.Usage) Spending {
	s := Spending{Input: u.Input, Output: u.Output, CacheWrite: u.CacheWrite5m + u.CacheWrite1h, CacheRead: u.CacheRead}
	s.USD = float64(u.WebSearches) * webSearchUSD
	prompt := s.Input + s.CacheWrite + s.CacheRead
	p, listed := t.lookUp(u.Model)
	if !listed {
		s.Unpriced = prompt + s.Output
		return s
	}
	factor, inputFactor, outputFactor := 1.0, 1.0, 1.0
	if u.Speed == "fast" && p.fast > 0 {
		factor = p.fast
	}
	if u.Geo == "us" {
		factor *= usOnly
	}
	if p.longAbove > 0 && prompt > p.longAbove {
		inputFactor, outputFactor = p.longInput, p.longOutput
	}
	charge := func(tokens int64, usd, lengthFactor float64) {
		if usd == unknown || lengthFactor == unknown {
			s.Unpriced += tokens
			return
		}
		s.USD += float64(tokens) * usd * lengthFactor * factor / 1e6
	}
	charge(u.Input, p.input, inputFactor)
	charge(u.CacheRead, p.cacheRead, inputFactor)
	charge(u.CacheWrite5m, p.cacheWrite, inputFactor)
	charge(u.CacheWrite1h, p.cacheWrite1h, inputFactor)
	charge(u.Output, p.output, outputFactor)
	return s
}

// Dollars spells USD for a table, and says so where tokens without a price are left out.
func (s Spending) Dollars() string {
	switch {
	case s.Unpriced == 0:
		return fmt.Sprintf("%.2f", s.USD)
	case s.USD == 0:
		return "unpriced"
	}
	return fmt.Sprintf("over %.2f", s.USD)
}
