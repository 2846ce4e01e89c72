package merge

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"hubsync/internal/base/redact"
)

// lines turns "a b" into a file of two records.
func lines(words string) []byte {
	var file []byte
	for word := range strings.FieldsSeq(words) {
		file = append(file, `{"id":"`+word+`"}`+"\n"...)
	}
	return file
}

func input(format Format, base, head, working, tip []byte) Input {
	return Input{
		Format:   format,
		Redactor: &redact.Redactor{},
		Base:     base,
		Head:     head,
		Working:  working,
		Tip:      tip,
		Live:     true,
	}
}

func TestRecordsAreCounted(t *testing.T) {
	for name, c := range map[string]struct {
		base, head, working string
		remote              []string // its versions after the base
		policy              Removals
		published, updated  string
		held                int
	}{
		"both sides add":              {"a", "a", "a w", []string{"a t"}, NoRemovals, "a t w", "a t w", 0},
		"already published":           {"a", "a", "a w", []string{"a w", "a w t"}, NoRemovals, "a w t", "a w t", 0},
		"published, then used up":     {"a", "a", "a w", []string{"a w", "a"}, NoRemovals, "a", "a", 0},
		"an identical line is new":    {"a", "a", "a a a", []string{"a a"}, NoRemovals, "a a a", "a a a", 0},
		"the remote removes":          {"a b", "a b", "a b w", []string{"b"}, NoRemovals, "b w", "b w", 0},
		"a removal is held":           {"a b", "a b", "b", []string{"a b t"}, CommittedRemovals, "a b t", "b t", 1},
		"a removal is allowed":        {"a b", "a b", "b", []string{"a b t"}, AllRemovals, "b t", "b t", 0},
		"both remove one of two":      {"a a", "a a", "a", []string{"a"}, AllRemovals, "a", "a", 0},
		"removed, then added back":    {"a", "a", "", []string{"", "a"}, AllRemovals, "a", "a", 0},
		"a committed removal waits":   {"a b", "b", "b", []string{"a b t"}, NoRemovals, "a b t", "b t", 0},
		"a committed removal goes":    {"a b", "b", "b", []string{"a b t"}, CommittedRemovals, "b t", "b t", 0},
		"committed, and gone locally": {"a", "a h", "a w", []string{"a t"}, NoRemovals, "a t h w", "a t w", 1},
		"published, then regretted":   {"a", "a h", "a", []string{"a h"}, AllRemovals, "a", "a", 0},
		"regretted before publishing": {"a", "a h", "a", []string{"a t"}, AllRemovals, "a t", "a t", 0},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(Lines, lines(c.base), lines(c.head), lines(c.working), lines(c.remote[len(c.remote)-1]))
			in.History = func(visit func([]byte, [][]byte)) error {
				for i, before := range slices.Concat([]string{c.base}, c.remote[:len(c.remote)-1]) {
					visit(lines(c.remote[i]), [][]byte{lines(before)})
				}
				return nil
			}
			published, err := Publish(in, c.policy)
			require.NoError(t, err)
			require.Equal(t, string(lines(c.published)), string(published.Content))
			require.Equal(t, c.held, published.Held)
			updated, err := Update(in)
			require.NoError(t, err)
			require.Equal(t, string(lines(c.updated)), string(updated.Content))
		})
	}
}

func TestAMergeCommitCountsForWhatItAloneDid(t *testing.T) {
	in := input(Lines, nil, nil, lines("x x y"), nil)
	in.History = func(visit func([]byte, [][]byte)) error {
		visit(lines("x"), [][]byte{nil})
		visit(lines("x y"), [][]byte{nil, lines("x")})
		visit(nil, [][]byte{lines("x y")})
		return nil
	}
	outcome, err := Publish(in, NoRemovals)
	require.NoError(t, err)
	require.Equal(t, lines("x"), outcome.Content)
}

func TestFilesAsTheyAreReallyWritten(t *testing.T) {
	const a, b = `{"a":1}` + "\n", `{"b":2}` + "\n"
	utf16 := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for name, c := range map[string]struct{ base, working, want string }{
		"CRLF and a mark":            {a, "\ufeff" + `{"a":1}` + "\r\n" + `{"b":2}` + "\r\n", a + b},
		"CR alone":                   {a, `{"a":1}` + "\r" + `{"b":2}` + "\r", a + b},
		"UTF-16":                     {a, "\xff\xfe" + utf16(a+b), a + b},
		"UTF-16 appended":            {a, a + utf16(`{"b":2}`+"\r\n"), a + b},
		"blank lines and NULs":       {a, a + "\n  \n\x00\x00" + b, a + b},
		"conflict markers":           {a, "<<<<<<< HEAD\n" + a + "=======\n" + b + ">>>>>>> theirs\n", a + b},
		"pretty-printed":             {a, a + "{\n  \"b\": 2\n}\n", a + b},
		"pretty-printed, no newline": {a, a + "{\n  \"b\": 2\n}", a + b},
		"pretty-printed, unfinished": {a, a + "{\n  \"b\": 2,\n", a},
		"complete without a newline": {a, a + `{"b":2}`, a + b},
		"unfinished":                 {a, a + b + `{"c":`, a + b},
		"damaged":                    {a, a + `{"c":` + "\n" + b, a + `{"c":` + "\n" + b},
		"appended to an open line":   {`{"a":1}`, `{"a":1}` + b, a + b},
		"committed without newline":  {a + "torn", a + "torn", a + "torn"},
		"the remote's bytes stay": {"\ufeff" + `{"a":1}` + "\r\n", a + b, "\ufeff" + `{"a":1}` + "\r\n" + `{"b":2}` +
			"\r\n"},
		"a secret on the remote": {`{"last_assistant_message":"x"}` + "\n", `{"last_assistant_message":"REDACTED"}` +
			"\n" + b, `{"last_assistant_message":"x"}` + "\n" + b},
	} {
		t.Run(name, func(t *testing.T) {
			base := []byte(c.base)
			outcome, err := Publish(input(Lines, base, base, []byte(c.working), base), NoRemovals)
			require.NoError(t, err)
			require.Equal(t, c.want, string(outcome.Content))
			require.Zero(t, outcome.Held)
		})
	}
}

func TestTwoMachinesRecordsThatEndInEqualLinesBothStayWhole(t *testing.T) {
	const ours, theirs = "{\"id\":\"a\",\n\"ok\":true}\n", "{\"id\":\"b\",\n\"ok\":true}\n"
	const merged = theirs + `{"id":"a","ok":true}` + "\n"
	published, err := Publish(input(Lines, nil, nil, []byte(ours), []byte(theirs)), NoRemovals)
	require.NoError(t, err)
	require.Equal(t, merged, string(published.Content))

	updated, err := Update(input(Lines, nil, nil, []byte(ours), published.Content))
	require.NoError(t, err)
	require.Equal(t, merged, string(updated.Content))
}

func TestCandidatesMergeByEntry(t *testing.T) {
	const top = "# Candidates\n*Last run: Monday*\n"
	entry := func(name string) string { return "\n## Candidate: " + name + "\n- Occurrence: 3\n" }
	for name, c := range map[string]struct{ base, working, tip, want string }{
		"fields stay with their heading": {top, top + entry("mine"), top + entry("theirs"), top + entry("theirs") +
			entry("mine")},
		"both create the file": {"", top + "- mine\n  more\n", top + "- theirs\n", top +
			"- theirs\n- mine\n  more\n"},
		"one side keeps its layout": {top + "- b\n", "# Renamed\n\n- a\n- b\n\n", top + "- b\n",
			"# Renamed\n\n- a\n- b\n\n"},
		"the remote's stamp wins": {top, "# Candidates\n*Last run: Friday*\n- a\n",
			"# Candidates\n*Last run: Sunday*\n", "# Candidates\n*Last run: Sunday*\n- a\n"},
		"a local reset is held": {top + "- a\n", top + "- b\n", top + "- a\n", top + "- a\n- b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, err := Publish(input(Entries, []byte(c.base), []byte(c.base), []byte(c.working), []byte(c.tip)), NoRemovals)
			require.NoError(t, err)
			require.Equal(t, c.want, string(outcome.Content))
		})
	}
}

// Long lines take the comparison past the part of a file that it skips.
func TestPublishingTwiceAddsNothing(t *testing.T) {
	pieces := []string{
		"{\"a\":1}\n",
		"{\"b\":\"" + strings.Repeat("x", 3000) + "\"}\n",
		"{\n \"c\": 1\n}\n",
		"\n",
		"=======\n",
		"damaged\r\n",
		"{\"last_assistant_message\":\"x\"}\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		file := func(label string) []byte {
			return []byte(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, label), ""))
		}
		base := file("base")
		in := input(Lines, base, base, slices.Concat(base, file("mine")), slices.Concat(base, file("theirs")))
		first, err := Publish(in, NoRemovals)
		require.NoError(t, err)
		require.True(t, IsPublishable(Lines, in.Redactor, in.Tip, first.Content))
		in.Tip = first.Content
		second, err := Publish(in, AllRemovals)
		require.NoError(t, err)
		require.Equal(t, string(first.Content), string(second.Content))
	})
}

func TestAConflictThatGitLeftCountsAsItsTwoSides(t *testing.T) {
	conflict := func(ours, theirs string) string {
		return "<<<<<<< HEAD\n" + ours + "=======\n" + theirs + ">>>>>>> mine\n"
	}
	l := func(words string) string { return string(lines(words)) }
	const raw, redacted = `{"last_assistant_message":"x"}` + "\n", `{"last_assistant_message":"REDACTED"}` + "\n"
	for name, c := range map[string]struct {
		format              Format
		base, working, want string
	}{
		"on both sides":     {Lines, l("t a"), conflict(l("t a"), l("a b")) + l("c"), l("t a c b")},
		"in two conflicts":  {Lines, l("a b"), conflict(l("a"), "") + l("b") + conflict("", l("a")), l("a b")},
		"twice on one side": {Lines, l("a"), conflict(l("a"), l("a a")), l("a a")},
		"with the ancestor": {Lines, l("a"), conflict(l("a")+"||||||| base\n"+l("gone"), l("b")), l("a b")},
		"redacted on one":   {Lines, redacted, conflict(redacted, raw), redacted},
		"half resolved":     {Lines, l("a"), "<<<<<<< HEAD\n" + l("a") + "||||||| base\n" + l("b"), l("a b")},
		"already published": {Lines, conflict(l("a"), l("a")), conflict(l("a"), l("a")) + l("b"), conflict(l("a"), l("a")) +
			l("b")},
		"within an entry": {Entries, "- a\n  today\n", conflict("- a\n", "- b\n") + "  today\n",
			"- a\n  today\n- b\n  today\n"},
	} {
		t.Run(name, func(t *testing.T) {
			base := []byte(c.base)
			outcome, err := Publish(input(c.format, base, base, []byte(c.working), base), NoRemovals)
			require.NoError(t, err)
			require.Equal(t, c.want, string(outcome.Content))
			require.Zero(t, outcome.Held)
		})
	}
}

func TestAPrivateKeyOverSeveralLinesIsRedactedOnce(t *testing.T) {
	const begin, end = "-----BEGIN RSA PRIVATE " + "KEY-----\n", "-----END RSA PRIVATE KEY-----"
	const body = "MIIEowIBAAKCAQEAhiddenhiddenhiddenhidden\nhidden==\n"
	for name, c := range map[string]struct {
		format        Format
		written, kept string
	}{
		"in a record":     {Lines, `{"key":"` + begin + body + end + `"}` + "\n", `{"id":"next"}`},
		"cut short":       {Lines, `{"key":"` + begin + body + `hidden"}` + "\n", `{"id":"next"}`},
		"with headers":    {Entries, begin + "Proc-Type: 4,ENCRYPTED\n\n" + body + end + "\n", "Notes"},
		"below an entry":  {Entries, "- use " + begin + body, "- next"},
		"in a code block": {Entries, "```\n" + begin + body + "```\n", "Notes"},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(c.format, nil, nil, []byte(c.written+c.kept+"\n"), nil)
			require.False(t, IsPublishable(c.format, in.Redactor, nil, in.Working))
			published, err := Publish(in, NoRemovals)
			require.NoError(t, err)
			require.NotContains(t, string(published.Content), "hidden")
			require.Contains(t, string(published.Content), c.kept)
			in.Tip = published.Content
			updated, err := Update(in)
			require.NoError(t, err)
			require.Equal(t, string(published.Content), string(updated.Content))
		})
	}
}
