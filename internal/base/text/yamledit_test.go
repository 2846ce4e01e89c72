package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetChangesOnlyItsKey(t *testing.T) {
	for name, tt := range map[string]struct {
		before, path string
		value        any
		after        string
	}{
		"aligned comment": {"# top\nlast_id: 7    # why\n\n# next\nb: 'x'\n", "last_id", 8,
			"# top\nlast_id: 8    # why\n\n# next\nb: 'x'\n"},
		"empty file":    {"", "a.b", true, "a:\n  b: true\n"},
		"only comments": {"---\n# hello", "a", 1, "---\n# hello\na: 1\n"},
		"deeper indent": {"a:\n    x: 1\n\n# about c\nc: 2\n", "a.z", true,
			"a:\n    x: 1\n    z: true\n\n# about c\nc: 2\n"},
		"null parent":      {"a:  # flags\nc: 2\n", "a.b", true, "a:  # flags\n  b: true\nc: 2\n"},
		"empty flow":       {"a: {}\nc: 2\n", "a.b", 1, "a:\n  b: 1\nc: 2\n"},
		"flow mapping":     {"a: {x: 1} # keep\n", "a.b", 2, "a: {x: 1, b: 2} # keep\n"},
		"BOM and CRLF":     {"\ufeffa: 1\r\nb: 2\r\n", "a", 3, "\ufeffa: 3\r\nb: 2\r\n"},
		"UTF-16":           {"\xff\xfea\x00:\x00 \x001\x00\n\x00", "a", 2, "\xff\xfea\x00:\x00 \x002\x00\n\x00"},
		"repeated key":     {"a: 1\nb: 0\na: 2\n", "a", 3, "a: 3\nb: 0\n"},
		"other case":       {"Last_ID: 1\n", "last_id", 2, "Last_ID: 2\n"},
		"closed document":  {"---\na: 1\n---\nprose\n", "b", 2, "---\na: 1\nb: 2\n---\nprose\n"},
		"block list":       {"a:\n  - x\n  - y\nb: 1", "a", []string{"z"}, "a:\n  - z\nb: 1"},
		"text stays text":  {"a: 1\n", "a", "x: #y", "a: 'x: #y'\n"},
		"already that way": {"a:   1\n", "a", 1, "a:   1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			after, err := SetYAML([]byte(tt.before), strings.Split(tt.path, "."), tt.value)
			require.NoError(t, err)
			require.Equal(t, tt.after, string(after))
		})
	}
}

func TestDeleteKeepsTheCommentsAround(t *testing.T) {
	after, err := DeleteYAML([]byte("a: 1\nb:\n  - x\n# about c\nc: 3\nb: again\n"), []string{"b"})
	require.NoError(t, err)
	require.Equal(t, "a: 1\n# about c\nc: 3\n", string(after))
}

func FuzzSetKeepsOtherKeys(f *testing.F) {
	f.Add("keep: 1 # c\na:\n  b: x\n")
	f.Add("---\nkeep: |\n  # text\na: {b: 1}\n")
	f.Fuzz(func(t *testing.T, before string) {
		after, err := SetYAML([]byte(before), []string{"a", "b"}, 7)
		if err != nil {
			return
		}
		was, err := ParseYAML([]byte(before))
		require.NoError(t, err)
		is, err := ParseYAML(after)
		require.NoError(t, err)
		require.Equal(t, "7", FindYAML(is, "a", "b").Value)
		require.True(t, same(FindYAML(was, "keep"), FindYAML(is, "keep")))
	})
}
