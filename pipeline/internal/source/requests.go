package source

import (
	"iter"
	"slices"
	"time"

	"hubsync/internal/transcript"
)

// requestsReach is how far back Log.Requests goes: two weeks, and a day for where they begin.
const requestsReach = 15 * 24 * time.Hour

// Request is one request to a model.
type Request struct {
	Time time.Time
	transcript.Usage
}

// requests are those of a stream, packed.
type requests []byte

func (w *streamWriter) addRequest(e *transcript.Event) {
	out, u := encoder(w.Requests), e.Usage
	out.hash(uint64(e.Key))
	for _, n := range [...]int64{e.Time.UnixMilli(), u.Input, u.Output, u.CacheRead, u.CacheWrite5m, u.CacheWrite1h} {
		out.number(n)
	}
	out.number(u.WebSearches)
	out.text(u.Model)
	out.text(u.Speed)
	out.text(u.Geo)
	w.Requests = requests(out)
}

func (all requests) each(visit func(key uint64, r Request)) {
	var r Request
	for in := (decoder{rest: all}); len(in.rest) > 0; {
		key := in.hash()
		r.Time = time.UnixMilli(in.number()).UTC()
		for _, n := range [...]*int64{&r.Input, &r.Output, &r.CacheRead, &r.CacheWrite5m, &r.CacheWrite1h, &r.WebSearches} {
			*n = in.number()
		}
		for _, text := range [...]*string{&r.Model, &r.Speed, &r.Geo} {
			if spelled := in.bytes(); string(spelled) != *text {
				*text = string(spelled)
			}
		}
		visit(key, r)
	}
}

// recentRequests yields the fullest account of each. They stay packed, since a week can have a million.
func (l *loader) recentRequests(all []*accounts) iter.Seq[Request] {
	from, now := l.Now.Add(-requestsReach), l.Now
	var recent []requests
	for _, a := range all {
		for _, s := range a.streams {
			if s.End >= from.UnixMilli() {
				recent = append(recent, s.Requests)
			}
		}
	}
	// In one piece, they keep none of the memory around the streams from being freed.
	packed := slices.Concat(recent...)
	each := func(visit func(key uint64, r Request)) {
		packed.each(func(key uint64, r Request) {
			if !r.Time.Before(from) && !r.Time.After(now) {
				visit(key, r)
			}
		})
	}
	return func(yield func(Request) bool) {
		most, wanted := map[uint64]int64{}, true
		each(func(key uint64, r Request) { most[key] = max(most[key], r.Output) })
		each(func(key uint64, r Request) {
			if output, untold := most[key]; wanted && untold && r.Output == output {
				delete(most, key)
				wanted = yield(r)
			}
		})
	}
}
