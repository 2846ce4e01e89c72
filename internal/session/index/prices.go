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

// unknown stands for a rate that is not known. The tokens it applies to are unpriced.
const unknown = -1

// rates are in dollars for a million tokens.
type rates struct{ input, output, cacheRead, cacheWrite, cacheWrite1h float64 }

var unknownRates = rates{unknown, unknown, unknown, unknown, unknown}

// Prices are the list prices with the config's laid over them. They are not safe for concurrent use.
type Prices struct {
	configured map[string][]price
	found      map[string]model // by the name in a transcript
}

// model is what a name in a transcript stands for.
type model struct {
	prices   []price // oldest first, and none if the model is not known
	regional bool
}

// NewPrices returns the list prices with the config's laid over them.
func NewPrices(overrides hub.Prices) *Prices {
	t := &Prices{configured: map[string][]price{}, found: map[string]model{}}
	// In order, so that NAME-20310304 builds on the override of NAME.
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		prices := slices.Clone(t.lookUp(name).prices)
		if len(prices) == 0 {
			prices = []price{{rates: unknownRates}}
		}
		for i := range prices {
			prices[i].override(overrides[name], strings.Contains(spelled(name), "claude"))
		}
		t.configured[spelled(name)] = prices
	}
	return t
}

func (p *price) override(with hub.Price, isClaude bool) {
	if with.Input != nil {
		// Cache writes keep their ratio to input. That of Anthropic is the same for every model.
		write, write1h := 1.0, 1.0
		if isClaude {
			write, write1h = 1.25, 2
		} else if p.input > 0 {
			write, write1h = p.cacheWrite/p.input, p.cacheWrite1h/p.input
		}
		p.input, p.cacheWrite, p.cacheWrite1h = *with.Input, write**with.Input, write1h**with.Input
		// Whoever states a price gets it at every length of prompt.
		p.longAbove, p.stated = 0, true
	}
	replace(&p.output, with.Output)
	replace(&p.cacheRead, with.CacheRead)
	replace(&p.cacheWrite, with.CacheWrite)
	replace(&p.cacheWrite1h, with.CacheWrite1h)
}

func replace(usd, override *float64) {
	if override != nil {
		*usd = *override
	}
}

// lookUp finds a model by its whole name, or by that without what a cloud or a gateway has added. It guesses nothing.
func (t *Prices) lookUp(name string) model {
	find := func(name string) []price {
		if prices := t.configured[name]; prices != nil {
			return prices
		}
		return listPrices()[name]
	}
	if prices := find(spelled(name)); prices != nil {
		return model{prices: prices}
	}
	plain, regional := plainName(name)
	return model{find(plain), regional}
}

// ratesOf returns what a request's tokens cost, given its day, its tier and the length of its prompt.
func (t *Prices) ratesOf(r *Reply) rates {
	m, known := t.found[r.Model]
	if !known {
		m = t.lookUp(r.Model)
		t.found[r.Model] = m
	}
	if len(m.prices) == 0 {
		return unknownRates
	}
	p := &m.prices[0]
	for i := range m.prices {
		if !r.Time.Before(m.prices[i].from) {
			p = &m.prices[i]
		}
	}
	factor := 1.0
	if tier, listed := p.tiers[r.Speed]; listed && tier != unknown {
		factor = tier
	} else if !p.stated && (listed || r.Speed != "" && r.Speed != "fast" && r.Speed != "flex") {
		// A model that lacks one of the usual tiers serves the request as any other. Of a new tier nothing is known.
		return unknownRates
	}
	if r.Geo == "us" {
		factor *= usOnly
	} else if m.regional {
		factor *= max(1, p.tiers["regional"])
	}
	// A total of several requests tells nothing of their lengths.
	if p.longAbove > 0 && !r.Apart && r.Prompt() > p.longAbove {
		return p.times(factor*p.longInput, factor*p.longOutput)
	}
	return p.times(factor, factor)
}

// times leaves an unknown rate negative.
func (r rates) times(input, output float64) rates {
	return rates{r.input * input, r.output * output, r.cacheRead * input, r.cacheWrite * input, r.cacheWrite1h * input}
}

func (r rates) charge(u transcript.Usage) Spending {
	s := Spending{Input: u.Input, Output: u.Output, CacheWrite: u.CacheWrite5m + u.CacheWrite1h, CacheRead: u.CacheRead}
	s.USD = float64(u.WebSearches) * webSearchUSD
	add := func(tokens int64, usd float64) {
		if usd < 0 {
			s.Unpriced += tokens
		} else {
			s.USD += float64(tokens) * usd / 1e6
		}
	}
	add(u.Input, r.input)
	add(u.CacheRead, r.cacheRead)
	add(u.CacheWrite5m, r.cacheWrite)
	add(u.CacheWrite1h, r.cacheWrite1h)
	add(u.Output, r.output)
	return s
}

// Of prices one request.
func (t *Prices) Of(r *Reply) Spending { return t.ratesOf(r).charge(r.Usage) }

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

// Tokens returns those of all kinds.
func (s Spending) Tokens() int64 { return s.Input + s.Output + s.CacheWrite + s.CacheRead }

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
