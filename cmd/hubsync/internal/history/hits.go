package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// Hit is a place where a session matches.
type Hit struct {
	At   string          `json:"at"` // what Show takes
	Kind transcript.Kind `json:"kind"`
	// Offset is about how many bytes of the text at that place come before the match.
	Offset int `json:"offset"`
	index.Snippet
}

// kindTitle is the Kind of a hit in the name that a session was given. Its place has no line.
const kindTitle transcript.Kind = "title"

const (
	maxHits = 3
	// secretBytes is longer than any secret, private keys included. Text is masked with so much around it.
	secretBytes = 8 << 10
)

// sighting is a text that matches, before it is masked.
type sighting struct {
	Hit
	text  string
	match index.TextMatch
}

// hits returns the best places of a match, and with several terms the first place of each.
// Unless some have been seen already, it reads until enough places hold the query as it was typed.
func (s *Service) hits(
	ctx context.Context, match *index.Match, query index.Query, enough int, seen []sighting,
) (hits []Hit) {
	if len(seen) == 0 {
		seen = sightings(ctx, match, query, enough, false)
	}
	if len(seen) == 0 {
		seen = sightings(ctx, match, query, enough, true)
	}
	if match.Named && match.Score > 0 { // a list has no scores, and no hits
		title := s.maskTitle(match.Title)
		if m := query.Match(title); m.Quality > 0 {
			seen = append(seen, sighting{Hit{At: text.Line(match.ID), Kind: kindTitle}, title, m})
		}
	}
	slices.SortStableFunc(seen, func(a, b sighting) int { return cmp.Compare(b.match.Quality, a.match.Quality) })
	var shown []int // the terms that a hit holds
	for _, found := range seen {
		isNew := func(term int) bool { return !slices.Contains(shown, term) }
		worthShowing := found.match.Quality >= 1 || slices.ContainsFunc(found.match.Terms, isNew)
		if len(hits) == maxHits || !worthShowing {
			continue
		}
		shown = append(shown, found.match.Terms...)
		found.Snippet = s.snippet(found, query)
		if !slices.ContainsFunc(hits, func(hit Hit) bool { return hit.At == found.At || hit.Text == found.Text }) {
			hits = append(hits, found.Hit)
		}
	}
	return hits
}

func sightings(ctx context.Context, match *index.Match, query index.Query, enough int, fromStart bool) []sighting {
	var seen []sighting
	perfect := 0
	for _, lead := range match.Leads {
		if perfect == enough {
			break
		}
		// A file that cannot be read now costs its hits, and the next use of the index reports it.
		_ = lead.Read(ctx, fromStart, func(e *transcript.Event) bool {
			if found := sightingOf(match.Session, lead.File, e, query); found.match.Quality > 0 {
				seen = append(seen, found)
				if found.match.Quality == index.Perfect {
					perfect++
				}
			}
			return perfect < enough
		})
	}
	return seen
}

// snippet masks before it cuts, since half a secret is not recognised.
func (s *Service) snippet(found sighting, query index.Query) index.Snippet {
	first := slices.MinFunc(found.match.Spans, func(a, b index.Span) int { return a.Start - b.Start })
	around := index.Around(found.text, first, secretBytes, secretBytes)
	raw := found.text[around.Start:around.End]
	masked := s.redactor.Text(raw)
	if masked == raw {
		return index.CutSnippet(found.text, found.match.Spans)
	}
	// The ends of the stretch may cut a secret short, so the whole text decides.
	if raw != found.text {
		masked = s.redactor.Text(found.text)
	}
	spans := query.Match(masked).Spans
	if len(spans) == 0 {
		// The match was a secret, or a part of one. What precedes it masks alike without the rest.
		before := s.redactor.Text(found.text[:first.Start])
		same := 0
		for same < min(len(before), len(masked)) && before[same] == masked[same] {
			same++
		}
		same = max(0, same-len(redact.Placeholder))
		if at := strings.Index(masked[same:], redact.Placeholder); at >= 0 {
			spans = []index.Span{{Start: same + at, End: same + at + len(redact.Placeholder)}}
		}
	}
	return index.CutSnippet(masked, spans)
}
