package transcript

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileIsRuledOutOnlyIfNoSpellingOfTheTextCanBeInIt(t *testing.T) {
	for _, c := range []struct {
		written, sought string
		mayHold         bool
	}{
		{`tide->height`, `tide->height`, true},
		{`tide-\u003eheight`, `tide->height`, true},
		{`mar\u00e9e`, `marée`, true},
		{`tide\u001b[0m->height`, `tide->height`, true},
		{`{\"output\":\"tide-\\u003eheight\"}`, `tide->height`, true},
		{`say \"neap\"\tin a\/b`, "say \"neap\"\tin a/b", true},
		{`<persisted-output>`, `tide->height`, true},
		{`tide`, `"`, true},
		{`tide.height`, `tide->height`, false},
		{`\u001b[1mtide\u001b[0m.height`, `tide->height`, false},
	} {
		file := session(t, Claude, "s.jsonl", `"type":"user","message":{"content":[{"text":"`+c.written+`"}]}`)
		require.Equal(t, c.mayHold, file.MayHold(t.Context(), c.sought), c.written)
	}
}
