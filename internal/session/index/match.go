package index

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// TextMatch is what a text holds of a query.
type TextMatch struct {
	Spans   []Span  // the first occurrence of each term that occurs; the whole query's, if it occurs as a phrase
	Terms   []int   // which of the query's terms occur
	Quality float64 // 0 for no match, up to 1 for every term, 2 for the phrase, and Perfect
}

// Perfect is the quality of a text that holds the query as it was typed, punctuation included.
const Perfect = 3

// Match looks for the query in a text.
func (q Query) Match(text string) TextMatch {
	if q.pattern != nil {
		if at := q.pattern.FindStringIndex(text); at != nil {
			return TextMatch{Spans: []Span{{at[0], at[1]}}, Quality: Perfect}
		}
		return TextMatch{}
	}
	var m TextMatch
	lower := strings.ToLower(text)
	for i, term := range q.Terms {
		if !term.mayBeIn(lower) {
			continue
		}
		if span, found := term.find(text); found {
			if at := strings.Index(lower, term.typed); len(term.signed) > 0 && at >= 0 && len(lower) == len(text) {
				span = Span{at, at + len(term.typed)}
			}
			m.Spans, m.Terms = append(m.Spans, span), append(m.Terms, i)
		}
	}
	m.Quality = float64(len(m.Spans)) / float64(len(q.Terms))
	if m.Quality < 1 {
		return m
	}
	span, found := m.Spans[0], true
	if len(q.Terms) > 1 {
		span, found = q.Phrase().find(text)
	}
	if !found {
		return m
	}
	typedAt := strings.Index(lower, q.typed)
	if typedAt < 0 {
		return TextMatch{[]Span{span}, m.Terms, 2}
	}
	// The words of "c++" match every c, so prefer the typed text. Lower case seldom shifts an offset.
	if len(q.typed) > span.End-span.Start && len(lower) == len(text) {
		span = Span{typedAt, typedAt + len(q.typed)}
	}
	return TextMatch{[]Span{span}, m.Terms, Perfect}
}

// mayBeIn rules out most texts far faster than splitting them into words does.
func (t Term) mayBeIn(lower string) bool {
	missing := slices.ContainsFunc(t.words, func(word string) bool { return !strings.Contains(lower, word) })
	return !missing || strings.ContainsFunc(lower, func(r rune) bool {
		if r < utf8.RuneSelf {
			return false
		}
		folded, role := fold(r)
		return folded != r || role == accent
	})
}

func (t Term) find(text string) (Span, bool) {
	type attempt struct{ start, matched int }
	var attempts []attempt
	for span, word := range words(text) {
		attempts = append(attempts, attempt{start: span.Start})
		alive := attempts[:0]
		for _, a := range attempts {
			wanted, last := t.words[a.matched], a.matched == len(t.words)-1
			compared := word
			if last && t.prefix {
				compared = word[:min(len(word), len(wanted))]
			}
			if string(compared) != wanted {
				continue
			}
			if last {
				return Span{a.start, span.End}, true
			}
			alive = append(alive, attempt{a.start, a.matched + 1})
		}
		attempts = alive
	}
	return Span{}, false
}
