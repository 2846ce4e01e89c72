package text

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recordsIn(content string) (records []string, damagedLines []int) {
	for piece := range SplitJSONL([]byte(content)) {
		for _, record := range piece.Records {
			records = append(records, string(record))
		}
		if piece.Damaged {
			damagedLines = append(damagedLines, piece.Line)
		}
	}
	return records, damagedLines
}

func TestARecordIsWholeWhereverItsLinesBreak(t *testing.T) {
	for _, spread := range []string{
		"{\n  \"a\": 1\n}", "{\"a\":1,\n\"b\":2}", "{\"a\":\n1}", "{\"a\":1\n,\"b\":2}", "{\"a\":[\n{\"b\":1}\n]}",
	} {
		records, damaged := recordsIn("{}{}\n" + spread + "\n\n{}")
		assert.Equal(t, []string{"{}", "{}", spread, "{}"}, records)
		assert.Empty(t, damaged)
	}
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	records, damaged := recordsIn("{\"a\":\n{\"b\":1}\n{\n\"c\":2}\nprose\n{}{\"d\n")
	assert.Equal(t, []string{`{"b":1}`, "{\n\"c\":2}", "{}"}, records)
	assert.Equal(t, []int{1, 5, 6}, damaged)
}

func TestARecordIsFoundAfterThousandsOfUnfinishedOnes(t *testing.T) {
	records, damaged := recordsIn(strings.Repeat("{\"a\":[\n", 20_000) + "{}\n")
	assert.Equal(t, []string{"{}"}, records)
	assert.Len(t, damaged, 20_000)
}

func TestWhatAWriterIsInTheMiddleOfIsNotFinished(t *testing.T) {
	for _, unfinished := range []string{"", `{"a":1`, "{\n  \"a\": 1,\n", "{\"a\":1,\n", "{\"a\":[\n  {\"b\":1}\n"} {
		assert.Equal(t, 3, FinishedJSONL([]byte("{}\n"+unfinished)), unfinished)
	}
	for _, finished := range []string{"{}", "{\"a\":1,\n\"b\":2}", "{\"a\":\"torn\n", "{\"a\":[\n{\"next\":1}\n"} {
		assert.Equal(t, len(finished), FinishedJSONL([]byte(finished)), finished)
	}
}

func FuzzPiecesAreTheFileAndSplitAlikeAtABoundary(f *testing.F) {
	f.Add("{\"a\":[\n{\"b\":1}\n]}\n{}{}\n\ufeff{\n}\nx\n{\"c\":")
	f.Fuzz(func(t *testing.T, content string) {
		var joined strings.Builder
		for piece := range SplitJSONL([]byte(content)) {
			joined.Write(piece.Raw)
			for _, record := range piece.Records {
				require.True(t, json.Valid(record), "%q", record)
			}
		}
		require.Equal(t, content, joined.String())

		boundary := LastJSONLBoundary([]byte(content))
		whole, _ := recordsIn(content)
		before, _ := recordsIn(content[:boundary])
		after, _ := recordsIn(content[boundary:])
		require.Equal(t, whole, append(before, after...))
	})
}
