package rule

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/elliotchance/pie/v2"
	"github.com/stretchr/testify/require"
)

func TestRulesShareTheirWorkAndTheFirstKeepsACause(t *testing.T) {
	var worked atomic.Int32
	shared := Shared(func(context.Context, *Input) []int32 { return []int32{worked.Add(1)} })
	rule := func(name string, cause string) Rule {
		return Rule{
			Name: name, Input: Counting(shared, "number", "none"),
			Check: func(context.Context, *Input) Verdict {
				return Verdict{Findings: []Finding{{Causes: []string{cause}}}}
			},
		}
	}
	rules := []Rule{rule("a", "x"), rule("b", "x"), rule("c", "y"), rule("d", "z")}

	var out Result
	require.NoError(t, Apply(t.Context(), &Input{}, rules, &out))
	require.EqualValues(t, 1, worked.Load())
	require.Equal(t, []string{"a", "b", "c", "d"}, pie.Map(out.Rules, func(line Line) string { return line.Name }))
	require.Equal(t, []string{"a", "c", "d"}, pie.Map(out.Findings, func(f Finding) string { return f.Rule }))
}
