package index

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"hubsync/internal/session/transcript"
)

// Match is a session in which a query was found.
type Match struct {
	*Session
	// Score is higher where the terms lie closer together, in better text, and more often.
	// It does not depend on other sessions, so the scores of two indexes can be compared.
	Score float64
	Leads []Lead // best first; Search leaves it to View.Locate to fill
	// Lacks has the terms that the session does not have, or has only without their signs.
	Lacks []string

	rows []scoredRow
}

// Lead is a stretch of a file in which some text of one class holds a term.
type Lead struct {
	File    File
	records []transcript.Position
	class   class
}

// Read visits the events that may hold the term, until visit returns false.
// Where a format's rows depend on earlier ones, it may find none unless it reads fromStart, which is slower.
func (l Lead) Read(ctx context.Context, fromStart bool, visit func(*transcript.Event) bool) error {
	start, end := l.records[0], l.records[len(l.records)-1]
	if fromStart {
		start = transcript.Position{}
	}
	return l.File.Page(ctx, start, func(e *transcript.Event) bool {
		if e.At.Offset > end.Offset {
			return false
		}
		// The rows between the records may repeat earlier ones.
		isRecord := func(at transcript.Position) bool { return at.Offset == e.At.Offset }
		wanted := e.Kind != transcript.KindUsage && classOf(e) == l.class && slices.ContainsFunc(l.records, isRecord)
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
	titles := v.titles()
	terms := make([]termRows, len(query.Terms))
	for i, term := range query.Terms {
		terms[i] = v.find(term, titles)
		if len(terms[i].all) == 0 && !query.some {
			return nil
		}
	}
	var phrase rowsByFile
	if len(terms) > 1 {
		phrase = v.find(query.Phrase(), titles).all
	}
	rarest := slices.MinFunc(terms, func(a, b termRows) int { return len(a.all) - len(b.all) })
	files := slices.Collect(maps.Keys(rarest.all))
	if query.some {
		for _, term := range terms {
			files = slices.AppendSeq(files, maps.Keys(term.all))
		}
	}
	for _, session := range v.sessionsWith(files) {
		if match := rank(session, terms, phrase, query.some); match != nil {
			matches = append(matches, match)
		}
	}
	return matches
}

// rowsByFile holds the ids of some rows of words, in order.
type rowsByFile map[int64][]int64

func (r rowsByFile) has(id int64) bool {
	_, found := slices.BinarySearch(r[id>>fileShift], id)
	return found
}

// termRows is where a term occurs.
type termRows struct {
	Term
	all     rowsByFile
	asTyped rowsByFile // those of all that have its signs too; nil for a term without signs
}

func (v *View) find(term Term, titles map[int64]string) termRows {
	found := termRows{Term: term, all: v.rowsWith(term.Expression())}
	if len(term.signed) > 0 {
		found.asTyped = v.rowsWith(term.signedExpression())
	}
	for file, title := range titles {
		lower := strings.ToLower(title)
		if !term.mayBeIn(lower) {
			continue
		}
		if _, holds := term.find(title); holds {
			found.all[file] = append(found.all[file], titleRow(file))
		}
		if found.asTyped != nil && strings.Contains(lower, term.typed) {
			found.asTyped[file] = append(found.asTyped[file], titleRow(file))
		}
	}
	return found
}

func (v *View) rowsWith(expression string) rowsByFile {
	byFile := rowsByFile{}
	for row := range v.rows("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid", expression) {
		id := row.ColumnInt64(0)
		byFile[id>>fileShift] = append(byFile[id>>fileShift], id)
	}
	return byFile
}

// titles returns, by file, the names that sessions were given. They are few and can change, so no row holds them.
func (v *View) titles() map[int64]string {
	titles := map[int64]string{}
	for row := range v.rows("SELECT id, title FROM files WHERE named") {
		titles[row.ColumnInt64(0)] = row.ColumnText(1)
	}
	for session, title := range v.listing.titles {
		titles[v.number("SELECT min(id) FROM files WHERE session = ?", session)] = title
	}
	delete(titles, 0)
	return titles
}

// rank returns nil for a session that lacks a term, or with some for one that lacks them all.
func rank(session *Session, terms []termRows, phrase rowsByFile, some bool) *Match {
	// This outweighs any score, so that a term more, or the very text, always puts a session ahead.
	const ahead = 3
	match, fewest, lead := &Match{Session: session}, math.MaxInt, 0.0
	for _, term := range terms {
		best, count := bestRows(session, term.asTyped, terms, phrase)
		if count > 0 {
			lead += ahead
		} else if best, count = bestRows(session, term.all, terms, phrase); count == 0 || term.asTyped != nil {
			match.Lacks = append(match.Lacks, term.typed)
		}
		switch {
		case count == 0 && !some:
			return nil
		case count == 0:
			continue
		case some:
			// Of as many terms, the rarer ones say more.
			lead += 2*ahead + ahead/float64(len(term.all))
		}
		fewest = min(fewest, count)
		if len(terms) > 1 {
			// Other rows may have another term to show.
			best = best[:min(len(best), maxLeads-1)]
		}
		match.rows = append(match.rows, best...)
	}
	if len(match.rows) == 0 {
		return nil
	}
	slices.SortFunc(match.rows, func(a, b scoredRow) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id))
	})
	match.rows = slices.Compact(match.rows)
	match.Score = lead + score(match.rows[0].score, fewest)
	return match
}

// bestRows returns the few best of a session's rows among some, and how many it has there.
func bestRows(session *Session, among rowsByFile, terms []termRows, phrase rowsByFile) (best []scoredRow, count int) {
	for _, file := range session.Files {
		if !file.Spare || count == 0 {
			count += len(among[file.id])
			for _, id := range among[file.id] {
				best = keepBest(best, scoredRow{id, scoreRow(id, terms, phrase)})
			}
		}
	}
	return best, count
}

// scoreRow counts the share of the terms that a row has, and as much again if it has them as a phrase.
func scoreRow(id int64, terms []termRows, phrase rowsByFile) float64 {
	weight := class(id % classCount).weight()
	if len(terms) == 1 || phrase.has(id) {
		return 2 * weight
	}
	held := 0
	for _, term := range terms {
		if term.all.has(id) {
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
			match.Leads = append(match.Leads, Lead{match.Files[at], records, class(kind)})
		}
	}
}
