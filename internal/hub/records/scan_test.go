package records

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// scan returns each record as "LINE:n", and each damaged line with its cause.
func scan(content string) (found, damaged []string) {
	for _, damage := range Scan("f", []byte(content), func(at Position, record []byte) {
		found = append(found, fmt.Sprintf("%d:%s", at.Line, gjson.GetBytes(record, "n")))
	}) {
		damaged = append(damaged, damage.String())
	}
	return found, damaged
}

func TestRecordsAreFoundHoweverTheyWereSaved(t *testing.T) {
	for content, want := range map[string][]string{
		"{\"n\":1}\n{\"n\":2}":                      {"1:1", "2:2"},
		"\ufeff{\"n\":1}\r\n\r\n \r\n{\"n\":2}\r\n": {"1:1", "4:2"},
		"{\"n\":1}{\"n\":2} {\"n\":3}\n":            {"1:1", "1:2", "1:3"},
		"{\n  \"n\": 1\n}\n{\"n\":2}\n":             {"1:1", "4:2"},
		"{\n  \"n\": 1\n}{\n  \"n\": 2\n}\n":        {"1:1", "3:2"},
		"{\"n\":1}\n\x00\x00\ufeff{\"n\":2}\n":      {"1:1", "2:2"},
		"{ \"n\": 1,\n  \"m\": 0 }\n{\"n\":2}\n":    {"1:1", "3:2"},
	} {
		found, damaged := scan(content)
		require.Equal(t, want, found, "%q", content)
		require.Empty(t, damaged, "%q", content)
	}
}

func TestUTF16WithoutItsMarkIsNamedAsTheCause(t *testing.T) {
	_, damaged := scan("{\x00\"\x00n\x00\"\x00:\x001\x00}\x00\n\x00")
	require.Contains(t, damaged[0], "UTF-16 without a byte order mark")
}

func TestADamagedLineNeverHidesItsNeighbours(t *testing.T) {
	found, damaged := scan(`<<<<<<< Updated upstream
{"n":1}
=======
{"event":"summary",""ok":2""}
{"cut":
{"n":2}
{\"n\":0}
eyJ0cyI6
{
{"n":3}
{"n":4}{"n":
[1]
`)
	require.Equal(t, []string{"2:1", "6:2", "10:3", "11:4"}, found)
	require.Equal(t, []string{
		"f:1: git conflict marker",
		"f:3: git conflict marker",
		"f:4: not a JSON object",
		"f:5: not a JSON object",
		"f:7: not a JSON object",
		"f:8: not a JSON object",
		"f:9: not a JSON object",
		"f:11: not a JSON object",
		"f:12: not a JSON object",
	}, damaged)
}

func FuzzScanKeepsARecordAfterAnyDamage(f *testing.F) {
	f.Add("{\n\"a\": [\n")
	f.Add(`{"msg":"abc{"ts":1}`)
	f.Fuzz(func(t *testing.T, damage string) {
		last := ""
		Scan("f", []byte("{}\n\n"+damage+"\n{\"n\":1}\n"), func(_ Position, record []byte) {
			require.True(t, json.Valid(record))
			last = string(record)
		})
		require.Equal(t, `{"n":1}`, last)
	})
}

func TestEverySpellingOfATimeMeansTheSameMoment(t *testing.T) {
	for spelling, want := range map[string]string{
		"2031-03-04T10:15:00-06:00":        "2031-03-04T16:15:00Z",
		"2031-03-04t16:15:00z":             "2031-03-04T16:15:00Z",
		"2031-03-04T16:15:00.123456+00:00": "2031-03-04T16:15:00Z",
		"2031-03-04T16:15:00.123456":       "2031-03-04T16:15:00Z",
		"2031-03-04 16:15:00+00:00":        "2031-03-04T16:15:00Z",
		"2031-03-04T17:15:00+0100":         "2031-03-04T16:15:00Z",
		`"2031-03-04"`:                     "2031-03-04T00:00:00Z",
		"20310304":                         "2031-03-04T00:00:00Z",
		"4 March 2031":                     "2031-03-04T00:00:00Z",
	} {
		parsed, err := ParseTime(spelling)
		require.NoError(t, err)
		require.Equal(t, want, parsed.UTC().Format(time.RFC3339), spelling)
	}
	_, err := ParseTime("03/04/2031")
	require.ErrorContains(t, err, `"03/04/2031" is not a date like`, "day and month cannot be told apart")
}

func TestFileNamesGiveTheirDay(t *testing.T) {
	for _, name := range []string{
		"a/2020-01-01/session_20310304.jsonl", "2031-03-04-161500.jsonl", "host2020_2031-03-04.md",
	} {
		day, found := DateInName(name)
		require.True(t, found, name)
		require.Equal(t, "2031-03-04", day.Format(time.DateOnly), name)
	}
	_, found := DateInName("smoke-tests.jsonl")
	require.False(t, found)
}
