// Prints hubsync's table of list prices as Go source. `make prices` runs it with the folder of @pydantic/genai-prices.
const path = require('node:path')
const folder = path.resolve(process.argv[2])
const list = require(path.join(folder, 'dist/index.cjs'))
const { version } = require(path.join(folder, 'package.json'))

// These models are newer than the list, and each is left out here once the list has it. No rate is taken from another
// model: a tier for which no source was found is unknown, and its tokens stay unpriced. docs/cost.md names the sources.
const unknown = -1
const claude = (input, output, read, tiers) =>
  ({ input, output, read, write: 1.25 * input, write1h: 2 * input, long: [0, 1, 1], tiers: { regional: 1.1, ...tiers } })
const gpt = (input, output, read, write, tiers) =>
  ({ input, output, read, write, write1h: write, long: [272000, 2, 1.5], tiers })
const newer = {
  'claude-fable-5-2': claude(8, 40, 0.2, { fast: 2 }),
  'claude-mythos-5-2': claude(8, 40, 0.2, { fast: 2 }),
  'claude-opus-5-6': claude(4, 20, 0.2, { fast: 2 }),
  'claude-sonnet-5-6': claude(2, 10, 0.1),
  'gpt-6.1-terra': gpt(1, 5, 0.05, 1.25, { fast: 2, flex: 0.5 }),
  'gpt-6.2-astra': gpt(8, 40, 0.4, 10, { fast: 2, flex: unknown }),
  'gpt-6.2-sol': gpt(2, 10, 0.1, 2.5, { fast: 2, flex: unknown }),
  'gpt-6.3-astra': gpt(8, 40, 0.4, 10, { fast: 2, flex: unknown }),
}
// The list lacks Anthropic's fast mode.
const fast = { 'claude-opus-4-6': 6, 'claude-opus-4-7': 6, 'claude-opus-4-8': 2, 'claude-opus-5': 2, 'claude-opus-5-5': 2 }
// The list tells only in a comment that this model's price for long prompts has ended.
const flatFrom = { 'claude-sonnet-4-5': '2026-04-30' }
// The list matches these names by their start. hubsync matches only whole names, so that a new model is not guessed.
const alsoCalled = { 'gemini-3.1-pro-preview': ['gemini-3.1-pro-preview-customtools'] }

const round = (n) => Number(n.toPrecision(6))
const base = (price) => price?.base ?? price
const periods = (model) => (Array.isArray(model.prices) ? model.prices : [{ prices: model.prices }])
const names = (match) => match.or?.flatMap(names) ?? [match.equals ?? match.starts_with ?? match.contains]
const inputOn = (model, date) =>
  base(periods(model).findLast((p) => (p.constraint?.start_date ?? '') <= date).prices.input_mtok)

function rates(prices) {
  const input = base(prices.input_mtok) ?? 0
  const write = base(prices.cache_write_mtok) ?? input
  const tiers = prices.input_mtok?.tiers ?? []
  if (tiers.length > 1) throw new Error(`hubsync knows one price for long prompts, and not ${JSON.stringify(tiers)}`)
  const factor = (price) => (price.tiers ? price.tiers[0].price / price.base : 1)
  return {
    input, output: base(prices.output_mtok) ?? 0, read: base(prices.cache_read_mtok) ?? input,
    write, write1h: base(prices.cache_write_1h_mtok) ?? write,
    long: tiers.length ? [tiers[0].start, factor(prices.input_mtok), factor(prices.output_mtok)] : [0, 1, 1],
  }
}

// tiersOf returns the factors of a model's service tiers, and of Bedrock's regional endpoints.
function tiersOf(model) {
  const tiers = fast[model.id] ? { fast: fast[model.id] } : {}
  for (const { when, prices, constraint } of model.price_variants ?? []) {
    if (typeof when.service_tier === 'string' && prices.input_mtok) {
      const tier = when.service_tier === 'priority' ? 'fast' : when.service_tier
      tiers[tier] = base(prices.input_mtok) / inputOn(model, constraint?.start_date ?? '9999')
    }
  }
  const onBedrock = list.findProvider({ providerId: 'aws' }).models.find((other) =>
    other.id.replace(/^(regional\.)?(anthropic|openai)\.|(-\d{8})?(-v\d(:\d)?)?$/g, '') === model.id)
  const regional = onBedrock ? inputOn(onBedrock, '9999') / inputOn(model, '9999') : 1
  return round(regional) === 1 ? tiers : { ...tiers, regional }
}

const rows = []
const listed = new Set()
function add(name, from, r, aliases = []) {
  const tiers = Object.entries(r.tiers).sort().map(([tier, factor]) => `${tier}=${round(factor)}`)
  const numbers = [r.input, r.output, r.read, r.write, r.write1h, ...r.long].map(round)
  rows.push([[name, ...aliases].join(','), from ?? '-', ...numbers, ...tiers].join(' '))
}

const vendors = { anthropic: /^claude-/, openai: /^(gpt-[4-9]|codex|o\d)/, google: /^(gemini-|gemma-4)/ }
for (const [providerId, own] of Object.entries(vendors)) {
  for (const model of list.findProvider({ providerId }).models) {
    if (!own.test(model.id) || /image|audio|tts|live|realtime|transcri|embedding|search|vision|omni/.test(model.id)) continue
    // hubsync itself takes a date off a name, and reads a dot as a dash.
    const aliases = [...names(model.match), ...(alsoCalled[model.id] ?? [])].filter((name) => name && !/[/:@]|-$|-20\d\d/.test(name))
    const fresh = [model.id, ...aliases].filter((name) => {
      const spelled = name.toLowerCase().replaceAll('.', '-')
      return !listed.has(spelled) && listed.add(spelled)
    })
    if (fresh.length === 0) continue
    for (const { constraint, prices } of periods(model)) {
      if (constraint && !constraint.start_date) throw new Error(`${model.id} has a price that depends on more than the date`)
      add(fresh[0], constraint?.start_date, { ...rates(prices), tiers: tiersOf(model) }, fresh.slice(1))
    }
    if (flatFrom[model.id]) {
      const flat = { ...rates(periods(model).at(-1).prices), long: [0, 1, 1], tiers: tiersOf(model) }
      add(fresh[0], flatFrom[model.id], flat, fresh.slice(1))
    }
  }
}
for (const [name, r] of Object.entries(newer)) {
  if (!listed.has(name.replaceAll('.', '-'))) add(name, undefined, r)
}

console.log(`// Code generated by \`make prices\`. DO NOT EDIT.

package index

// PricesDate is when the table of list prices was written.
const PricesDate = "${new Date().toISOString().slice(0, 10)}"

// priceTable comes from genai-prices ${version} (https://github.com/pydantic/genai-prices), which is under the MIT
// License, Copyright (c) Pydantic Services Inc. 2025 to present. scripts/prices.cjs adds what that list lacks.
//
// A row has a model's names and the day from which it holds; dollars for a million tokens of input, output, cache
// reads, cache writes and cache writes for an hour; the length above which a prompt is long, with the factors for
// its input and output; and the factors of the model's tiers, with -1 for one that is not known.
const priceTable = \`\n${rows.join('\n')}\n\``)
