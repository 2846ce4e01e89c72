package index

import (
	"math"
	"slices"

	"hubsync/internal/fulltext"
)

// manyRows take longer to read than a second connection takes to open.
const manyRows = 10_000

// rowsWith returns the ids of the rows of words that hold a term, in order, by file.
func (v *View) rowsWith(term fulltext.Term) map[int64][]int64 {
	ids := v.matching(term, 0, math.MaxInt64, manyRows)
	if len(ids) == manyRows {
		ids = append(ids, v.matchingOnTwoCores(term, ids[manyRows-1]+1)...)
	}
	byFile := map[int64][]int64{}
	for len(ids) > 0 {
		file := ids[0] >> fileShift
		end, _ := slices.BinarySearch(ids, (file+1)<<fileShift)
		byFile[file], ids = ids[:end], ids[end:]
	}
	return byFile
}

func (d *db) matching(term fulltext.Term, first, last int64, limit int) (ids []int64) {
	const query = "SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid"
	for row := range d.rows(query, term.Expression(), first, last) {
		ids = append(ids, row.ColumnInt64(0))
		if len(ids) == limit {
			break
		}
	}
	return ids
}

func (v *View) matchingOnTwoCores(term fulltext.Term, first int64) []int64 {
	_, last := rowsOf(v.number("SELECT max(id) FROM files"))
	middle := first + (last-first)/2
	ctx := v.conn.GetInterrupt()
	var later []int64
	done := make(chan error)
	go func() {
		second := openDB(ctx, v.index.Path())
		later = second.matching(term, middle+1, last, math.MaxInt)
		second.close()
		done <- second.err
	}()
	ids := v.matching(term, first, middle, math.MaxInt)
	v.fail(<-done)
	return append(ids, later...)
}
