package workqueue

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hubsync/internal/yamledit"
)

func FuzzFlatFrontmatterReadsAsYAMLDoes(f *testing.F) {
	const usual = "id: WRK-042\ntitle: \"fix: tide — #2\"\ncreated_at: 2031-03-04T16:15:00Z\ncomputer: [alpha, beta]\nscore:\nrelated: []\nid: null\n"
	require.NotNil(f, parseFlat(usual))
	for _, front := range []string{usual, "a: b # c\n", "a: b: c\n", "a: b\n  c\n", "a: \"\n", "a: [b, ]\n", "a: ~\n", "a:b\n", "a: \"null\"\n", "a: [\n"} {
		f.Add(front)
	}
	f.Fuzz(func(t *testing.T, front string) {
		flat := parseFlat(front)
		if flat == nil {
			return
		}
		parsed, err := yamledit.Parse([]byte(front))
		require.NoError(t, err)
		require.Len(t, flat.Content, len(parsed.Content))
		for i := 0; i < len(parsed.Content); i += 2 {
			key := parsed.Content[i].Value
			require.Equal(t, Item{front: parsed}.Field(key), Item{front: flat}.Field(key))
		}
	})
}
