package phase

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPureRulesShareTheirWorkAndKeepTheirOrder(t *testing.T) {
	var worked atomic.Int32
	shared := Shared(func(context.Context, *Input) []int32 { return []int32{worked.Add(1)} })
	rule := func(name string, pure bool, cause string) Rule {
		return Rule{
			Name: name, Pure: pure, Input: Counting(shared, "number", "none"),
			Check: func(context.Context, *Input) Verdict {
				return Verdict{Findings: []Finding{{Causes: []string{cause}}}}
			},
		}
	}
	rules := []Rule{rule("a", false, "x"), rule("b", true, "x"), rule("c", true, "y"), rule("d", false, "z")}

	var out Result
	require.NoError(t, Apply(t.Context(), &Input{}, rules, &out))
	require.EqualValues(t, 1, worked.Load())
	require.Equal(t, []string{"a", "b", "c", "d"}, Map(out.Rules, func(line RuleLine) string { return line.Name }))
	require.Equal(t, []string{"a", "c", "d"}, Map(out.Findings, func(f Finding) string { return f.Rule }),
		"the earlier rule keeps a cause, though the pure one was checked first")
}
