package index

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hubsync/internal/base/hint"
)

var now = time.Date(2031, time.March, 4, 16, 15, 0, 0, time.FixedZone("India", 5*3600+1800))

func TestDatesAreWholeLocalDaysAndAgesCountBack(t *testing.T) {
	for typed, want := range map[[2]string][2]string{
		{"2031-03-01", "2031-03-01"}:              {"2031-02-28T18:30:00Z", "2031-03-01T18:30:00Z"},
		{"20310301", "2 March 2031"}:              {"2031-02-28T18:30:00Z", "2031-03-02T18:30:00Z"},
		{"7d", "36h"}:                             {"2031-02-25T10:45:00Z", "2031-03-02T22:45:00Z"},
		{"2031-03-01T00:00Z", "2031-03-02 00:00"}: {"2031-03-01T00:00:00Z", "2031-03-01T18:30:00Z"},
	} {
		f, err := TypedFilter{Since: typed[0], Until: typed[1]}.Parse(now)
		require.NoError(t, err)
		require.Equal(t, want, [2]string{f.Since.UTC().Format(time.RFC3339), f.Until.UTC().Format(time.RFC3339)})
		require.True(t, f.Overlaps(f.Since.Add(-time.Hour), f.Since))
		require.False(t, f.Overlaps(f.Until, f.Until.Add(time.Hour)))
	}
}

func TestAMistypedFilterNamesItsFlag(t *testing.T) {
	for fault, typed := range map[string]TypedFilter{
		`--since is "6m"`:         {Since: "6m"},
		`--since is "20311304"`:   {Since: "20311304"},
		`--until is "03/04/2031"`: {Until: "03/04/2031"},
		`--agent is "cursor"`:     {Agents: []string{"Codex", "cursor"}},
		"not before --until":      {Since: "2031-03-02", Until: "2031-03-01"},
	} {
		_, err := typed.Parse(now)
		require.ErrorContains(t, err, fault)
		require.NotEmpty(t, hint.Next(err))
	}
}

func TestAnyOfARepeatedNameWillDo(t *testing.T) {
	f, err := TypedFilter{Machines: []string{"Alpha", "beta"}, Projects: []string{""}}.Parse(now)
	require.NoError(t, err)
	require.True(t, f.Allows("claude", "alpha", "tides"))
	require.False(t, f.Allows("claude", "gamma", "tides"))
}
