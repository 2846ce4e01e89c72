package rule

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStrayCommasAreForgivenOutsideStrings(t *testing.T) {
	parsed, err := ParseSummary([]byte("\ufeff{\"a\": [,\r\n{\"b\": \"x,,\\\",]\"},\r\n,\r\n,{\"b\": 2,},\r\n],}"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"a": [{"b": "x,,\",]"}, {"b": 2}]}`, parsed.Raw)
}

func TestOtherDamageIsNamed(t *testing.T) {
	for content, cause := range map[string]string{
		`{"a": [1`: "not valid JSON", `[1]`: "not a JSON object", "{\n<<<<<<< HEAD\n}": "git conflict marker",
	} {
		_, err := ParseSummary([]byte(content))
		assert.EqualError(t, err, cause)
	}
}

func FuzzDroppingCommasKeepsValidJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1 , "b,\\", {}], "c": null}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		repaired := dropStrayCommas(content)
		if json.Valid(content) {
			compact := func(data []byte) []byte {
				compacted, err := json.Marshal(json.RawMessage(data))
				require.NoError(t, err)
				return compacted
			}
			require.Equal(t, compact(content), compact(repaired))
		}
	})
}
