package state

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFlagsAreReadAsPeopleWriteThem(t *testing.T) {
	state, err := ParseFlags(
		[]byte("\ufeff---\r\nOnboarding: {status: In_Progress}\r\nfirst_encounters:\r\n  A: Yes\r\n  b: 'true'\r\n" +
			"  c: false\r\n  # d: true\r\n  e:\r\nanti_patterns_warned:\r\n  f: TRUE\r\nother:\r\n  g: true\r\n"),
	)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "anti_patterns_warned.f", "b"}, state.True())
	require.True(t, state.Onboarding)
}

func TestSetTouchesOnlyFlagsThatDiffer(t *testing.T) {
	after, err := SetFlag([]byte("---\n# mine\nfirst_encounters:\n  a: false   # why\n  b: yes\n"), true, "a", "b",
		"anti_patterns_warned.d")
	require.NoError(t, err)
	require.Equal(t, "---\n# mine\nfirst_encounters:\n  a: true   # why\n  b: yes\nanti_patterns_warned:\n  d: true\n",
		string(after))
}

func TestASectionOfAnotherShapeIsNotOverwritten(t *testing.T) {
	_, err := SetFlag([]byte("first_encounters:\n  - a\n"), true, "a")
	require.ErrorContains(t, err, "line 2: first_encounters must be")
}
