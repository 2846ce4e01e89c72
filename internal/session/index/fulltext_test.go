package index

import (
	"strings"
	"testing"
	"unicode"

	"hubsync/internal/base/text"

	"github.com/stretchr/testify/require"
)

// shown returns the snippet for a query, with its matches in brackets.
func shown(t *testing.T, typed string, mode Mode, output string) string {
	query, err := ParseQuery(typed, mode)
	require.NoError(t, err)
	match := query.Match(text.Plain(output))
	if match.Quality == 0 {
		return ""
	}
	parts := CutSnippet(text.Plain(output), match.Spans).Parts()
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "[" + parts[i] + "]"
	}
	return strings.Join(parts, "")
}

func TestAnyTextIsAQuery(t *testing.T) {
	for _, c := range [][3]string{
		{"a.go", "open cmd/a.go now", "open cmd/[a.go] now"},
		{"foo-bar", "bar foo", ""},
		{"don't", "I DON’T know", "I [DON’T] know"},
		{`"low tide" NOT`, "not at low\n\n tide", "[not] at [low tide]"},
		{`"low tide`, "tide is low", "[tide] is [low]"},
		{"migrat*", "two migrations ran", "two [migrations] ran"},
		{"migrat", "two migrations ran", ""},
		{"数据", "更新数据库", "更新[数据]库"},
		{"サーバー", "このサーバーはGo製", "この[サーバー]はGo製"},
		{"cafe", "au Café", "au [Café]"},
		{"café", "au cafe\u0301 noir", "au [cafe\u0301] noir"},
		{"c++", "in c or c++", "in c or [c++]"},
		{"->", "a->b", "a[->]b"},
		{`"->"`, "a->b", "a[->]b"},
		{"🚀 🚀", "up 🚀", "up [🚀]"},
		{"passed", "\x1b[m\x1b(Bpassed", "[passed]"},
		{"failed", "\x1b[31mfailed\x1b[0m \x07", "[failed] \uFFFD"},
	} {
		require.Equal(t, c[2], shown(t, c[0], ByWords, c[1]), c[0])
	}
	require.Equal(t, "Deadlock [deadlock]s", shown(t, "deadlock", ByExactText, "Deadlock deadlocks"))
	require.Equal(t, "see [WRK-12].", shown(t, `WRK-\d+`, ByRegex, "see WRK-12."))
}

func TestAMatchDeepInALongTextIsVisible(t *testing.T) {
	got := shown(t, "needle", ByWords, strings.Repeat("früh ", 5000)+"needle"+strings.Repeat(" spät", 5000))
	require.Regexp(t, `^…(früh ){5,7}\[needle\]( spät){15,20}…$`, got)
}

// The index splits what AppendWords makes, and snippets use words. They must agree, or a hit has nothing to show.
func FuzzTheIndexAndSnippetsSeeTheSameWords(f *testing.F) {
	f.Add("Ünï_code\x00 数据a\u0301b ⚠️x ΣΟΦΌς \xff", `"a b"* c`)
	f.Fuzz(func(t *testing.T, text, typed string) {
		found := []string{}
		for _, word := range words(text) {
			found = append(found, string(word))
		}
		indexed := strings.FieldsFunc(strings.ToLower(string(AppendWords(nil, text))), func(r rune) bool {
			return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		require.Equal(t, indexed, found)
		if query, err := ParseQuery(typed, ByWords); err == nil {
			snippet := CutSnippet(text, query.Match(text).Spans)
			require.Equal(t, snippet.Text, strings.Join(snippet.Parts(), ""))
		}
	})
}
