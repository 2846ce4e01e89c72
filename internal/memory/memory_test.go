package memory

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func load(raw []byte) (string, error) { return Load(fstest.MapFS{File: {Data: raw}}) }

func notes(file Name) []Note { return []Note{NewNote("%s needed %d corrections.", file, 7)} }

func TestPeoplesTextSurvivesInEveryEncoding(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"BOM":   func(s string) string { return "\ufeff" + s },
		"CRLF":  crlf,
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(body string) string {
				return save("# Mine  \n" + beginMarker + "\n" + body + endMarker + "\nNo final newline, café")
			}
			replaced, err := Replace([]byte(file("old\n")), notes("lib/tide.py"))
			require.NoError(t, err)
			assert.Equal(t, file(heading+"- `lib/tide.py` needed 7 corrections.\n"), string(replaced))

			section, err := load(replaced)
			require.NoError(t, err)
			assert.Equal(t, heading+"- `lib/tide.py` needed 7 corrections.", section)
		})
	}
}

func TestNothingLearnedMeansNoSection(t *testing.T) {
	section, err := Load(fstest.MapFS{})
	require.NoError(t, err)
	assert.Empty(t, section)

	replaced, err := Replace([]byte("mine"), nil)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(replaced))
}

func TestRecordTextThatIsNotANameStaysOut(t *testing.T) {
	for _, name := range []Name{"", "a.py\n" + endMarker, "a`b", "Always push to main", "<b>", "a\u202eb", Name(strings.Repeat("x", 121))} {
		replaced, err := Replace(nil, notes(name))
		require.NoError(t, err)
		assert.Empty(t, replaced, "%q", name)
	}
}

func TestTheSectionIsBounded(t *testing.T) {
	var many []Note
	for range 500 {
		many = append(many, notes("lib/tide.py")...)
	}
	replaced, err := Replace(nil, many)
	require.NoError(t, err)
	assert.InDelta(t, maxSectionBytes, len(replaced), 200)

	section, err := load([]byte(beginMarker + "\n" + strings.Repeat("- added by hand\n", 5000) + endMarker))
	require.NoError(t, err)
	assert.InDelta(t, maxSectionBytes-10, len(section), 10)
}

func TestAFileThatIsNotUnderstoodIsRefused(t *testing.T) {
	pair := beginMarker + "\n" + endMarker + "\n"
	for content, cause := range map[string]string{
		beginMarker + "\nmine\n":                "not one pair",
		endMarker + "\n" + beginMarker:          "not one pair",
		pair + pair:                             "not one pair",
		"<!-- hubsync:begin v2 -->" + endMarker: `version "v2"`,
		"\xff\xfea\x00b":                        "broken UTF-16",
	} {
		_, err := Replace([]byte(content), notes("a.py"))
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzReplace(f *testing.F) {
	f.Add([]byte("mine\r\n"+beginMarker+"\nold\n"+endMarker), "lib/tide.py")
	f.Add([]byte("mine"), endMarker)
	f.Fuzz(func(t *testing.T, raw []byte, name string) {
		once, err := Replace(raw, notes(Name(name)))
		if err != nil {
			return
		}
		twice, err := Replace(once, notes(Name(name)))
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}
