package skim

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzCursorAgreesWithEncodingJSON(f *testing.F) {
	for _, row := range []string{
		`{"a":"b c d e f \\\"","n":-1.5E+3,"t":true}`, "{\n \"a\": [1, {\"b\": \"]\"}], \"a\": {}}", `{"a":1}{`,
	} {
		f.Add([]byte(row))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := map[string]json.RawMessage{}
		c := Over(data)
		for key := range c.Members() {
			var name string
			_ = json.Unmarshal([]byte(`"`+string(key)+`"`), &name) // it fails only where the whole does
			got[name] = json.RawMessage(c.Raw())
			require.True(t, !json.Valid(got[name]) || json.Valid(Value(got[name]).Ends(4)))
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil {
			return
		}
		require.True(t, c.Whole())
		require.Equal(t, want, got)

		torn := bytes.TrimSpace(data)
		c = Over(torn[:len(torn)-1])
		c.Member("a")
		require.False(t, c.Whole())
	})
}

func FuzzTextAgreesWithEncodingJSON(f *testing.F) {
	f.Add(`"a\n\"b\"\\ \/ \u00e9 \ud83c\udf0a \ud83c \ud83c\u0041"`)
	f.Add(`"\u12"`)
	f.Fuzz(func(t *testing.T, written string) {
		got := Over([]byte(written)).Raw().Text()
		var want string
		if json.Unmarshal([]byte(written), &want) == nil && utf8.ValidString(written) {
			require.Equal(t, want, got)
		}
	})
}

func TestACountMayBeQuotedOrHaveAFraction(t *testing.T) {
	for spelling, want := range map[string]int64{`800`: 800, `"800"`: 800, `800.0`: 800, `null`: 0, `{}`: 0} {
		require.Equal(t, want, Value(spelling).Int(), spelling)
	}
}
