package history

import (
	"context"
	"slices"

	"hubsync/internal/base/text"
	"hubsync/internal/session/index"
	"hubsync/internal/session/transcript"
)

// This file reads a whole session for a query, where the index does not know enough: it has no time for a line,
// and only the best places of a match.

// maxMatches is more places than anyone steps through.
const maxMatches = 1000

// eachSighting visits the texts of a session that hold some of a query and lie in the filter's time, in their order,
// until visit returns false.
func eachSighting(
	ctx context.Context, session *index.Session, query index.Query, within index.Filter, visit func(sighting) bool,
) {
	goOn := true
	for _, file := range session.Files {
		if file.Spare || !goOn {
			continue
		}
		// A file that cannot be read now costs its hits, and the next use of the index reports it.
		_ = file.Page(ctx, transcript.Position{}, func(e *transcript.Event) bool {
			if e.Kind != transcript.KindUsage && within.Overlaps(e.Time, e.Time) {
				if seen := sightingOf(session, file, e, query); seen.match.Quality > 0 {
					goOn = visit(seen)
				}
			}
			return goOn
		})
	}
}

func sightingOf(session *index.Session, file index.File, e *transcript.Event, query index.Query) sighting {
	seen := sighting{text: text.Plain(file.WholeText(e))}
	if seen.match = query.Match(seen.text); seen.match.Quality > 0 {
		at := place(session.RefAt(file, e.At.Offset), e.At.Line)
		seen.Hit = Hit{At: at, Kind: e.Kind, Offset: seen.match.Spans[0].Start}
	}
	return seen
}

// matchingPlaces returns the places that hold all of a query, or if there are none, those that hold some of it.
func matchingPlaces(ctx context.Context, session *index.Session, query index.Query) []string {
	var whole, partial []string
	eachSighting(ctx, session, query, index.Filter{}, func(seen sighting) bool {
		if seen.match.Quality >= 1 {
			whole = append(whole, seen.At)
		} else if len(partial) < maxMatches {
			partial = append(partial, seen.At)
		}
		return len(whole) < maxMatches
	})
	if whole == nil {
		return slices.Compact(partial)
	}
	return slices.Compact(whole)
}

// outlasts reports whether some of a session lies outside a filter's time.
func outlasts(session *index.Session, f index.Filter) bool {
	return !f.Overlaps(session.Start, session.Start) || !f.Overlaps(session.End, session.End)
}

// sightingsWithin returns a session's first few places for each term that lie in the filter's time.
// It returns none if a term that the query needs occurs only at other times.
func sightingsWithin(ctx context.Context, session *index.Session, query index.Query, r Request) (all []sighting) {
	terms, whole := map[int]bool{}, 0
	eachSighting(ctx, session, query, r.Filter, func(seen sighting) bool {
		before := len(terms)
		for _, term := range seen.match.Terms {
			terms[term] = true
		}
		if seen.match.Quality >= 1 {
			whole++
		}
		if seen.match.Quality >= 1 || len(terms) > before {
			all = append(all, seen)
		}
		return whole < maxHits
	})
	if len(terms) < len(query.Terms) && r.Mode != index.BySomeWords {
		return nil
	}
	return all
}
