package index

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// This file reads the table of list prices, and the names that clouds and gateways give to its models.

// webSearchUSD is Anthropic's fee for one search.
const webSearchUSD = 0.01

// usOnly multiplies the price of a request that had to be served in the United States.
const usOnly = 1.1

// price is what a model costs from some day on.
type price struct {
	from time.Time
	rates
	// A request whose prompt has more than longAbove tokens costs more by these factors.
	longAbove             int64
	longInput, longOutput float64
	// tiers has the factors of the model's service tiers, and of Bedrock's regional endpoints.
	tiers map[string]float64
	// stated is set for a price from the config, which also holds for a tier that the list lacks.
	stated bool
}

// listPrices has each model's prices, oldest first. It is read on first use, since the hook needs none.
var listPrices = sync.OnceValue(func() map[string][]price {
	// The table is generated, and a test prices its rows, so no error is looked for.
	number := func(field string) float64 {
		n, _ := strconv.ParseFloat(field, 64)
		return n
	}
	table := map[string][]price{}
	for row := range strings.Lines(strings.TrimSpace(priceTable)) {
		f := strings.Fields(row)
		p := price{
			rates:     rates{number(f[2]), number(f[3]), number(f[4]), number(f[5]), number(f[6])},
			longAbove: int64(number(f[7])), longInput: number(f[8]), longOutput: number(f[9]),
			tiers: map[string]float64{},
		}
		p.from, _ = time.Parse(time.DateOnly, f[1])
		for _, field := range f[10:] {
			tier, factor, _ := strings.Cut(field, "=")
			p.tiers[tier] = number(factor)
		}
		for name := range strings.SplitSeq(spelled(f[0]), ",") {
			table[name] = append(table[name], p)
		}
	}
	return table
})

// spelled returns a model's name as tables have it. Gateways write claude-opus-4.6 for claude-opus-4-6.
func spelled(model string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(model), "[1m]"), ".", "-")
}

// modelName matches a spelled name: a gateway's path, Bedrock's region and vendor, the model itself, and then
// the date and the version of its release.
var modelName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:.*/)?(?:([a-z]+-|us-gov-)?(anthropic|openai)-)?(.*?)` +
		`(?:-v\d)??(?:[-@]\d{8}|-\d{4}-\d\d-\d\d|@default|@latest)?(?:-v\d(?::\d)?)?$`)
})

// plainName returns the vendor's own name for a model, and whether Bedrock served it in a fixed region.
func plainName(model string) (name string, regional bool) {
	parts := modelName().FindStringSubmatch(spelled(model))
	if parts == nil {
		return "", false
	}
	return parts[3], parts[1] != "global-" && strings.Contains(strings.ToLower(model), parts[2]+".") && parts[2] != ""
}
