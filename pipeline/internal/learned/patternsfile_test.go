package learned

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzSetPatterns(f *testing.F) {
	f.Add([]byte("{}"))
	f.Add([]byte("\ufeff{\"patterns\": [],\r\n\"hubsync\": 1}\r\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		patterns := []pattern{single(hotFile, "a.py", 3, "b.json", "needed %d corrections")}
		once, err := setPatterns(raw, patterns, false)
		if err != nil {
			return
		}
		twice, err := setPatterns(once, patterns, false)
		require.NoError(t, err)
		require.Equal(t, string(once), string(twice))
	})
}
