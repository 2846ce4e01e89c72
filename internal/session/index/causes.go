package index

import (
	"time"

	"hubsync/internal/session/transcript"
)

// This file says why each token of a request was spent. Every request sends its thread's whole context again, so
// the answer lies in how the context grew, and in how much of it the cache still held.

// Cause is a reason for spending tokens.
type Cause int

// The causes. Each token has exactly one.
const (
	CauseStart        Cause = iota // what the thread's first request held, which every later one begins with
	CauseColdCache                 // what the request before had cached, and this one paid for in full again
	CauseLargeOutput               // tools' large results, for as long as they are in the context
	CauseConversation              // the rest of the context
	CauseOutput                    // what the model wrote
	causeCount
)

// String returns the cause's key in `cost --by cause`.
func (c Cause) String() string {
	return [...]string{"start", "cold-cache", "large-output", "conversation", "output"}[c]
}

// Meaning explains the cause in a few words.
func (c Cause) Meaning() string {
	return [...]string{
		"instructions, tools and skills", "context that was cached again", "results over 20,000 characters",
		"the rest of the context", "what the model wrote",
	}[c]
}

// ByCause is spending that is split between the causes, by which it is indexed.
type ByCause [causeCount]Spending

// Add adds more to each sum.
func (b *ByCause) Add(more ByCause) {
	for cause := range b {
		b[cause].Add(more[cause])
	}
}

// Total returns the spending of all causes.
func (b *ByCause) Total() (total Spending) {
	for _, spent := range b {
		total.Add(spent)
	}
	return total
}

// CharsPerToken turns a text's length into tokens. Code and logs have fewer, so estimates err on the low side.
const CharsPerToken = 4

// Context says what a request's prompt was made of, in tokens.
type Context struct {
	Start int64
	// Cold was cached already, and yet not read from the cache.
	Cold int64
	// OldLarge is what the cold part leaves of the large results that were there before. NewLarge has just arrived.
	OldLarge, NewLarge int64
	// Shrank is set if the context was compacted or cleared since the request before.
	Shrank bool
	// Pause is the time since the request before, if that went to the same model.
	Pause time.Duration
}

// Thread follows the requests of one conversation: a session's own, or a subagent's.
type Thread struct {
	last         Reply
	start, large int64
	// arriving is the estimate for the large results that no prompt has grown by yet. Some agents record a
	// request after the results of its calls, so a result has two requests to arrive in.
	arriving, overdue int64
}

// Follow sets the Context of the thread's next request.
func (t *Thread) Follow(r *Reply) {
	t.arriving += r.LargeResults / CharsPerToken
	prompt, before := r.Prompt(), t.last.Prompt()
	switch {
	case r.Apart || prompt == 0:
		r.Context = Context{}
		return
	case r.Key == t.last.Key && before > 0:
		// A reply is told of again as it streams in.
		r.Context, t.last.Output = t.last.Context, r.Output
		return
	case r.Time.Before(t.last.Time):
		// The client has repeated an old row, which says nothing of the present context.
		r.Context = Context{Start: min(t.start, prompt)}
		return
	}
	if before == 0 || prompt < t.start {
		t.start = prompt
	}
	c := Context{Start: t.start, Shrank: 10*prompt < 9*before}
	if r.Model == t.last.Model && before > 0 {
		c.Pause = r.Time.Sub(t.last.Time)
	}
	if c.Shrank {
		t.large = 0
	} else {
		c.Cold = max(0, min(before-t.last.Input, prompt)-r.CacheRead)
	}
	if t.large > 0 {
		// Where in the conversation the large results lie is not kept, so they are taken to be spread evenly.
		conversation, cold := max(before-t.start, 1), min(c.Cold, max(0, r.CacheRead+c.Cold-t.start))
		c.OldLarge = int64(float64(t.large) * max(0, 1-float64(cold)/float64(conversation)))
	}
	if before > 0 {
		c.NewLarge = max(0, min(t.overdue+t.arriving, prompt-before-t.last.Output))
	}
	t.large += c.NewLarge
	t.overdue, t.arriving = min(t.arriving, t.overdue+t.arriving-c.NewLarge), 0
	r.Context = c
	t.last = *r
}

// ByCause prices a request that a Thread has followed. The parts add up to what Of returns.
func (t *Prices) ByCause(r *Reply) (spent ByCause) {
	rates, c, rest := t.ratesOf(r), r.Context, r.Usage
	// A prompt begins with what was read from the cache. What was written to it follows, and then the rest.
	fromFront := func(tokens int64) (part transcript.Usage) {
		part.CacheRead = take(&rest.CacheRead, &tokens)
		return takeUncached(&rest, part, tokens)
	}
	spent[CauseOutput] = rates.charge(transcript.Usage{Output: rest.Output})
	rest.Output = 0
	spent[CauseColdCache] = rates.charge(takeUncached(&rest, transcript.Usage{}, c.Cold))
	spent[CauseStart] = rates.charge(fromFront(c.Start - min(c.Cold, max(0, c.Start-r.CacheRead))))
	spent[CauseLargeOutput] = rates.charge(takeUncached(&rest, transcript.Usage{}, c.NewLarge))
	spent[CauseLargeOutput].Add(rates.charge(fromFront(c.OldLarge)))
	spent[CauseConversation] = rates.charge(rest)
	return spent
}

// takeUncached moves tokens that were not read from the cache to part, as far as there are any.
func takeUncached(from *transcript.Usage, part transcript.Usage, tokens int64) transcript.Usage {
	part.CacheWrite1h = take(&from.CacheWrite1h, &tokens)
	part.CacheWrite5m = take(&from.CacheWrite5m, &tokens)
	part.Input = take(&from.Input, &tokens)
	return part
}

func take(available, wanted *int64) int64 {
	taken := min(*available, *wanted)
	*available -= taken
	*wanted -= taken
	return taken
}
