package toolcall

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFirstAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		groups := rapid.SliceOf(rapid.StringMatching(`[ab]{3,6}(\|[ab]{3,6})?`)).Draw(r, "groups")
		text := rapid.StringMatching(`[abc]{0,20}`).Draw(r, "text")
		want := slices.IndexFunc(groups, func(group string) bool {
			return slices.ContainsFunc(strings.Split(group, "|"), func(p string) bool { return strings.Contains(text, p) })
		})
		require.Equal(r, want, phrasesOf(groups...).First(text))
	})
}
