package transcript

import (
	"slices"
	"unicode/utf8"
)

// Usage is what one request to a model consumed. A request can be told of several
// times under one Key, at first only in part: keep the one with the largest Output.
type Usage struct {
	Model        string
	Input        int64 // neither read from the cache nor written to it
	Output       int64 // reasoning included
	CacheRead    int64
	CacheWrite5m int64 // also writes whose lifetime is not recorded
	CacheWrite1h int64
	WebSearches  int64
	Speed        string // the service tier, such as "fast" or "flex"; "" for the standard one
	Geo          string // "us" costs more

	// LargeResults is the length of the large results that the thread has got since its last Usage.
	LargeResults int64
	// Apart marks what is no step of the thread's conversation, such as an advisor's request or a session's total.
	Apart bool
}

// Prompt returns the tokens that the model was sent.
func (u *Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite5m + u.CacheWrite1h }

// LargeResultChars is the length above which a tool's result is large.
const LargeResultChars = 20_000

// LargeChars returns the length of a large result, and 0 for any other event.
func (e *Event) LargeChars() int64 {
	if e.Kind != KindResult || e.At.Length <= LargeResultChars {
		return 0
	}
	chars := utf8.RuneCount(e.content.value.bytes())
	if chars == 0 {
		chars = utf8.RuneCountInString(e.Text())
	}
	if chars <= LargeResultChars {
		return 0
	}
	return int64(chars)
}

// usage tells of a request, unless the row only repeats the last one, as each row of one reply does.
func (r *reader) usage(key Key, u Usage) {
	told := key.with(u.Input).with(u.Output).with(u.CacheRead + u.CacheWrite5m).with(u.CacheWrite1h + u.WebSearches)
	if told == r.State.Usage {
		return
	}
	r.State.Usage, u.LargeResults = told, r.State.Large[r.subagent]
	delete(r.State.Large, r.subagent)
	r.emit(Event{Kind: KindUsage, Key: key, Usage: u})
}

// noteLarge keeps the length of a large result for the next request of its thread.
func (r *reader) noteLarge(result *Event) {
	result.At = r.at
	if chars := result.LargeChars(); chars > 0 {
		if r.State.Large == nil {
			r.State.Large = map[string]int64{}
		}
		r.State.Large[r.subagent] += chars
	}
}

// numberedReply is a reply whose id is too short to tell it from those of other sessions.
type numberedReply struct {
	ID, Key Key
	Prompt  int64
}

// numberedKey returns the key of such a reply, which is made of its first row. A copy of the reply has that too.
func (r *claudeReader) numberedKey(message *value, prompt int64) Key {
	id := keyOf(message.get("id")).and([]byte(r.subagent))
	// Some gateways tell the length of the prompt only in a reply's last row.
	isSame := func(n numberedReply) bool { return n.ID == id && (n.Prompt == prompt || n.Prompt == 0) }
	if at := slices.IndexFunc(r.Numbered, isSame); at >= 0 {
		r.Numbered[at].Prompt = prompt
		return r.Numbered[at].Key
	}
	key := keyOf(message.get("id")).with(r.time.UnixMilli()).with(prompt).with(int64(message.get("content").checksum()))
	r.Numbered = append(r.Numbered[max(0, len(r.Numbered)-maxRecentKeys):], numberedReply{id, key, prompt})
	return key
}

// codexTier returns the Speed of one of OpenAI's service tiers.
func codexTier(tier string) string {
	switch tier {
	case "default", "auto", "standard":
		return ""
	case "priority":
		return "fast"
	}
	return tier
}
