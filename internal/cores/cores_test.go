package cores_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/cores"
)

func TestResultsKeepTheOrderOfTheirItems(t *testing.T) {
	results, err := cores.Map(t.Context(), []int{5, 4, 3, 2, 1}, strconv.Itoa)
	require.NoError(t, err)
	require.Equal(t, []string{"5", "4", "3", "2", "1"}, results)
}

func TestAPanicReachesTheCaller(t *testing.T) {
	require.PanicsWithValue(t, "bug", func() {
		_, _ = cores.Map(t.Context(), []int{1, 2, 3}, func(int) int { panic("bug") })
	})
}

func TestNoJobStartsAfterAnInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	results, err := cores.Map(ctx, []int{1, 2}, strconv.Itoa)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, []string{"", ""}, results)
}
