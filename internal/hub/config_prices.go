package hub

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Prices override hubsync's own table, by the name of a model.
type Prices map[string]Price

// Price is in US dollars for a million tokens. A kind of token that is left out keeps the table's price, if it has one.
type Price struct {
	Input        *float64 `yaml:"input"`
	Output       *float64 `yaml:"output"`
	CacheRead    *float64 `yaml:"cache_read"`
	CacheWrite   *float64 `yaml:"cache_write"`
	CacheWrite1h *float64 `yaml:"cache_write_1h"`
}

func (p Prices) validate() error {
	for _, model := range slices.Sorted(maps.Keys(p)) {
		price := p[model]
		for _, usd := range []*float64{price.Input, price.Output, price.CacheRead, price.CacheWrite, price.CacheWrite1h} {
			if usd != nil && (*usd < 0 || *usd > 1e6 || math.IsNaN(*usd)) {
				return fmt.Errorf("prices.%s has %v, which is not a price in dollars for a million tokens", model, *usd)
			}
		}
	}
	return nil
}
