package index

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"hubsync/internal/cores"
	"hubsync/internal/fulltext"
	"hubsync/internal/transcript"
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

// Lead is some records of which at least one holds a term.
type Lead struct {
	File    File
	Records []transcript.Position
}

// maxLeads is how many places of one session are worth a look, beside one for each term.
const maxLeads = 3

type scoredRow struct {
	id    int64
	score float64
}

// Search returns every session that has all of a query's terms, wherever in it they are.
func (v *View) Search(query fulltext.Query) (matches []*Match) {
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

func (v *View) rowsWith(term fulltext.Term) map[int64][]int64 {
	var ids []int64
	for row := range v.rows("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid", term.Expression()) {
		ids = append(ids, row.ColumnInt64(0))
	}
	byFile := map[int64][]int64{}
	for len(ids) > 0 {
		file := ids[0] >> fileShift
		end, _ := slices.BinarySearch(ids, (file+1)<<fileShift)
		byFile[file], ids = ids[:end], ids[end:]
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
	slices.SortFunc(match.rows, func(a, b scoredRow) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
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
		lead, class := Lead{File: match.Files[at]}, row.id%classCount
		for chunk := range v.rows("SELECT records FROM chunks WHERE id = ?", row.id-class) {
			for _, record := range unpackRecords(chunk.ColumnRawBlob(0)) {
				if record.classes&(1<<class) != 0 {
					lead.Records = append(lead.Records, record.Position)
				}
			}
		}
		match.Leads = append(match.Leads, lead)
	}
}

// Scan reads the sessions' files for a query that the index cannot answer. It needs no View.
func Scan(ctx context.Context, sessions []*Session, query fulltext.Query) ([]*Match, error) {
	matches, err := cores.Map(ctx, sessions, func(session *Session) *Match { return scan(ctx, session, query) })
	return slices.DeleteFunc(matches, func(match *Match) bool { return match == nil }), err
}

func scan(ctx context.Context, session *Session, query fulltext.Query) *Match {
	var leads []Lead
	var best []scoredRow // whose ids are positions in leads
	count := 0
	for _, file := range session.Files {
		if file.Spare && count > 0 {
			continue
		}
		// What cannot be read is among the index's Problems.
		_ = file.Read(ctx, &transcript.Cursor{}, func(e *transcript.Event) {
			if e.Kind == transcript.KindUsage || query.Match(fulltext.Plain(e.Text())).Quality == 0 {
				return
			}
			count++
			row := scoredRow{int64(len(leads)), 2 * classOf(e).weight()}
			best = keepBest(best, row)
			if slices.Contains(best, row) {
				leads = append(leads, Lead{file, []transcript.Position{e.At}})
			}
		})
	}
	if count == 0 {
		return nil
	}
	match := &Match{Session: session, Score: score(best[0].score, count)}
	for _, row := range best {
		match.Leads = append(match.Leads, leads[row.id])
	}
	return match
}
