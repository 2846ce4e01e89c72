package sessions

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzSessionCountIsNeverNegative(f *testing.F) {
	f.Add("**Sessions**: 1,204\n| Sessions: | -3 |")
	f.Fuzz(func(t *testing.T, summary string) {
		count, found := sessionCount(summary)
		require.GreaterOrEqual(t, count, 0)
		require.True(t, found || count == 0)
	})
}
