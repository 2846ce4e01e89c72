package index

// PricesDate is when the list prices were last compared with the vendors' own.
const PricesDate = "2026-12-25"

// webSearchUSD is Anthropic's fee for one search.
const webSearchUSD = 0.01

// usOnly multiplies the price of a request that had to be served in the United States.
const usOnly = 1.1

func list() map[string]price {
	return map[string]price{
		"claude-fable-5-2":  claude(8, 40, 0.20).withFast(2),
		"claude-mythos-5-2": claude(8, 40, 0.20).withFast(2),
		"claude-fable-5-1":  claude(10, 50, 0.25),
		"claude-fable-5":    claude(10, 50, 1),
		"claude-opus-5-6":   claude(4, 20, 0.20).withFast(2),
		"claude-opus-5-5":   claude(4, 20, 0.20).withFast(2),
		"claude-opus-5":     claude(5, 25, 0.50).withFast(2),
		"claude-opus-4-8":   claude(5, 25, 0.50).withFast(2),
		"claude-opus-4-7":   claude(5, 25, 0.50).withFast(6),
		"claude-opus-4-6":   claude(5, 25, 0.50).withFast(6),
		"claude-opus-4-5":   claude(5, 25, 0.50),
		"claude-opus-4-1":   claude(15, 75, 1.50),
		"claude-opus-4":     claude(15, 75, 1.50),
		"claude-sonnet-5-6": claude(2, 10, 0.10),
		"claude-sonnet-5-5": claude(2, 10, 0.10),
		"claude-sonnet-5":   claude(2, 10, 0.20),
		"claude-sonnet-4-6": claude(3, 15, 0.30),
		"claude-sonnet-4-5": claude(3, 15, 0.30),
		"claude-sonnet-4":   claude(3, 15, 0.30),
		"claude-haiku-5-5":  claude(0.10, 0.50, 0.01).withLong(100_000, 5, 5),
		"claude-haiku-4-5":  claude(1, 5, 0.10),
		"claude-3-5-haiku":  claude(0.80, 4, 0.08),

		"gpt-6.3-astra":  other(8, 40, 0.40).withLong(272_000, unknown, unknown),
		"gpt-5.5":        other(5, 30, 0.50).withLong(272_000, unknown, unknown),
		"gpt-5.2-codex":  other(1.75, 14, 0.175),
		"gemini-2.5-pro": other(1.25, 10, 0.125).withLong(200_000, 2, 1.5),
	}
}

// claude prices writing to the cache as Anthropic does for every model: by how long it is kept.
func claude(input, output, cacheRead float64) price {
	return price{input: input, output: output, cacheRead: cacheRead, cacheWrite: 1.25 * input, cacheWrite1h: 2 * input}
}

// other is for vendors that charge nothing extra for writing to the cache.
func other(input, output, cacheRead float64) price {
	return price{input: input, output: output, cacheRead: cacheRead, cacheWrite: input, cacheWrite1h: input}
}

func (p price) withFast(factor float64) price {
	p.fast = factor
	return p
}

func (p price) withLong(promptTokens int64, inputFactor, outputFactor float64) price {
	p.longAbove, p.longInput, p.longOutput = promptTokens, inputFactor, outputFactor
	return p
}
