package knowledge

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/pipeline/internal/rule"
)

func FuzzSetPatterns(f *testing.F) {
	f.Add([]byte("{}"))
	f.Add([]byte("\ufeff{\"patterns\": [],\r\n\"hubsync\": 1}\r\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		patterns := []pattern{newPattern(topic{Kind: hotFile, Subject: "a.py"}, 3, rule.Cite("b.json", ""))}
		once, err := setPatterns(raw, patterns, false)
		if err != nil {
			return
		}
		twice, err := setPatterns(once, patterns, false)
		require.NoError(t, err)
		require.Equal(t, string(once), string(twice))
	})
}
