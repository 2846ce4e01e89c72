package process_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/process"
)

func TestResultsKeepTheOrderOfTheirItems(t *testing.T) {
	results, err := process.Map(t.Context(), []int{5, 4, 3, 2, 1}, strconv.Itoa)
	require.NoError(t, err)
	require.Equal(t, []string{"5", "4", "3", "2", "1"}, results)
}

func TestAPanicReachesTheCaller(t *testing.T) {
	_, err := process.Map(t.Context(), []int{1, 2, 3}, func(int) int { panic("no tide") })
	require.EqualError(t, err, "bug in hubsync: no tide")
	require.Panics(t, func() { process.Each(t.Context(), []int{1}, 1, func(int) { panic("no tide") }) })
}

func TestNoJobStartsAfterAnInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	results, err := process.Map(ctx, []int{1, 2}, strconv.Itoa)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, []string{"", ""}, results)
}
