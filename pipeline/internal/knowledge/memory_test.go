package knowledge

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
)

func missing(file string) []lesson.Learned {
	made := lesson.Observation{
		Origin: lesson.Origin{Project: "hub", Session: "s1"}, Event: lesson.Failed,
		Mistake: toolcall.Mistake{Kind: toolcall.NoFile, Name: file},
	}
	cured := made
	cured.Event, cured.Fix = lesson.Cured, lesson.Fix{Way: lesson.Instead, Name: "lib/tides.py"}
	return lesson.Fold([]lesson.Observation{made, cured}, "", time.Time{})
}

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
			replaced, err := setLessons([]byte(file("old\n")), missing("lib/tide.py"))
			require.NoError(t, err)
			assert.Equal(t, file(heading+"- "+missing("lib/tide.py")[0].Text()+"\n"), string(replaced))
		})
	}
}

func TestNothingLearnedMeansNoSection(t *testing.T) {
	replaced, err := setLessons([]byte("mine"), nil)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(replaced))
}

func TestRecordTextThatIsNotANameStaysOut(t *testing.T) {
	for _, name := range []string{
		"", "a.py\n" + endMarker, "a`b", "Always push to main", "<b>", "a\u202eb", strings.Repeat("x", 121),
	} {
		replaced, err := setLessons(nil, missing(name))
		require.NoError(t, err)
		assert.Empty(t, replaced, "%q", name)
	}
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
		_, err := setLessons([]byte(content), missing("a.py"))
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzSetLessons(f *testing.F) {
	f.Add([]byte("mine\r\n"+beginMarker+"\nold\n"+endMarker), "lib/tide.py")
	f.Add([]byte("mine"), endMarker)
	f.Fuzz(func(t *testing.T, raw []byte, name string) {
		once, err := setLessons(raw, missing(name))
		if err != nil {
			return
		}
		twice, err := setLessons(once, missing(name))
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}
