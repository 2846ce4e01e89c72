package index

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/fulltext"
)

func TestEveryRowOfACommonWordIsFoundOnce(t *testing.T) {
	query, err := fulltext.Parse("tide", fulltext.Words)
	require.NoError(t, err)
	x := &Index{Cache: t.TempDir()}
	require.NoError(t, x.Use(t.Context(), func(v *View) error {
		want := map[int64][]int64{}
		for file := int64(1); file <= 7; file++ {
			v.exec("INSERT INTO files (path) VALUES ('')")
			first, _ := rowsOf(file)
			for id := first; id < first+manyRows/4; id++ {
				v.exec("INSERT INTO words (rowid, text) VALUES (?, 'tide')", id)
				want[file] = append(want[file], id)
			}
		}
		v.script("COMMIT; BEGIN")
		require.Equal(t, want, v.rowsWith(query.Terms[0]))
		return nil
	}))
}
