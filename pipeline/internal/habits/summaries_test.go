package habits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzADailySummaryGivesItsOwnCount(f *testing.F) {
	f.Add("# Day", uint8(2), uint16(1204), " (3 long)")
	f.Fuzz(func(t *testing.T, above string, stars uint8, count uint16, after string) {
		if strings.Contains(strings.ToLower(strings.ReplaceAll(above, "*", "")), "sessions:") {
			t.Skip("an earlier line may hold the count")
		}
		marks := strings.Repeat("*", int(stars%4))
		got, found := sessionCount(fmt.Sprintf("%s\n%sSessions:%s %d %s", above, marks, marks, count, after))
		require.True(t, found)
		require.Equal(t, int(count), got)
	})
}
