package index

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"hubsync/internal/session/transcript"
)

// Match is a session in which a query was found.
type Match struct {
	*Session
	// Score is higher where the terms lie closer together, in better text, and more often.
	// It does not depend on other sessions, so the scores of two indexes can be compared.
	Score float64
	Leads []Lead // best first; Search leaves it to View.Locate to fill

	rows []scoredRow
}

// Lead is a stretch of a file in which some text of one class holds a term.
type Lead struct {
	File     File
	from, to transcript.Position
	class    class
}

// Read visits the events that may hold the term, until visit returns false.
// Where a format's rows depend on earlier ones, it may find none unless it reads fromStart, which is slower.
func (l Lead) Read(ctx context.Context, fromStart bool, visit func(*transcript.Event) bool) error {
	start := l.from
	if fromStart {
		start = transcript.Position{}
	}
	return l.File.Page(ctx, start, func(e *transcript.Event) bool {
		if e.At.Offset > l.to.Offset {
			return false
		}
		wanted := e.At.Offset >= l.from.Offset && e.Kind != transcript.KindUsage && classOf(e) == l.class
		return !wanted || visit(e)
	})
}

// maxLeads is how many places of one session are worth a look, beside one for each term.
const maxLeads = 3

type scoredRow struct {
	id    int64
	score float64
}

// Search returns every session that has all of a query's terms, wherever in it they are. With no terms, that is all.
func (v *View) Search(query Query) (matches []*Match) {
	if len(query.Terms) == 0 {
		for _, session := range v.Sessions() {
			matches = append(matches, &Match{Session: session})
		}
		return matches
	}
	// The rows of each term, by file.
	terms := make([]map[int64][]int64, len(query.Terms))
	rarest := 0
	for i, term := range query.Terms {
		terms[i] = v.rowsWith(term)
		if len(terms[i]) == 0 {
			return nil
		}
		if len(terms[i]) < len(terms[rarest]) {
			rarest = i
		}
	}
	var phrase map[int64][]int64
	if len(terms) > 1 {
		phrase = v.rowsWith(query.Phrase())
	}
	for _, session := range v.sessionsWith(slices.Sorted(maps.Keys(terms[rarest]))) {
		if match := rank(session, terms, phrase); match != nil {
			matches = append(matches, match)
		}
	}
	return matches
}

// rowsWith returns the ids of the rows of words that hold a term, in order, by file.
func (v *View) rowsWith(term Term) map[int64][]int64 {
	byFile := map[int64][]int64{}
	for row := range v.rows("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid", term.Expression()) {
		id := row.ColumnInt64(0)
		byFile[id>>fileShift] = append(byFile[id>>fileShift], id)
	}
	return byFile
}

// rank returns nil for a session that lacks a term.
func rank(session *Session, terms []map[int64][]int64, phrase map[int64][]int64) *Match {
	match, fewest := &Match{Session: session}, math.MaxInt
	for _, term := range terms {
		count := 0
		var best []scoredRow
		for _, file := range session.Files {
			if !file.Spare || count == 0 {
				count += len(term[file.id])
				for _, id := range term[file.id] {
					best = keepBest(best, scoredRow{id, scoreRow(id, terms, phrase)})
				}
			}
		}
		if count == 0 {
			return nil
		}
		fewest = min(fewest, count)
		if len(terms) > 1 {
			// Other rows may have another term to show.
			best = best[:min(len(best), maxLeads-1)]
		}
		match.rows = append(match.rows, best...)
	}
	slices.SortFunc(match.rows, func(a, b scoredRow) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id))
	})
	match.rows = slices.Compact(match.rows)
	match.Score = score(match.rows[0].score, fewest)
	return match
}

// scoreRow counts the share of the terms that a row has, and as much again if it has them as a phrase.
func scoreRow(id int64, terms []map[int64][]int64, phrase map[int64][]int64) float64 {
	weight := class(id % classCount).weight()
	if _, found := slices.BinarySearch(phrase[id>>fileShift], id); found || len(terms) == 1 {
		return 2 * weight
	}
	held := 0
	for _, term := range terms {
		if _, found := slices.BinarySearch(term[id>>fileShift], id); found {
			held++
		}
	}
	return weight * float64(held) / float64(len(terms))
}

// score lets many matches count for a little, so that long sessions do not win every search.
func score(best float64, matches int) float64 {
	return best + 0.05*math.Log2(float64(min(matches, 16)))
}

// keepBest adds a row to the few best so far. Of equals, the earlier stays ahead.
func keepBest(best []scoredRow, row scoredRow) []scoredRow {
	at := len(best)
	for at > 0 && best[at-1].score < row.score {
		at--
	}
	if at == maxLeads {
		return best
	}
	best = slices.Insert(best, at, row)
	return best[:min(len(best), maxLeads)]
}

// Locate fills in the Leads of a match that Search returned. It is worth doing only for those that are shown.
func (v *View) Locate(match *Match) {
	for _, row := range match.rows {
		at := slices.IndexFunc(match.Files, func(file File) bool { return file.id == row.id>>fileShift })
		kind := row.id % classCount
		for chunk := range v.rows("SELECT records FROM chunks WHERE id = ?", row.id-kind) {
			records := appendUnpacked(nil, chunk.ColumnRawBlob(0))
			match.Leads = append(match.Leads, Lead{match.Files[at], records[0], records[len(records)-1], class(kind)})
		}
	}
}
