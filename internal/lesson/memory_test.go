package lesson

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"hubsync/internal/base/files"
	"hubsync/internal/session/toolcall"
)

const tideLine = "- `lib/tide.py` does not exist (7 sessions). Use `lib/tides.py` instead."

func notes(file string) []Lesson {
	return []Lesson{{
		Projects: []string{"hub"}, Sessions: 7, Mistakes: []toolcall.Mistake{{Kind: toolcall.NoFile, Name: file}},
		Remedy: toolcall.Remedy{Way: toolcall.Instead, Name: "lib/tides.py"},
	}}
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
			replaced, err := Replace([]byte(file("old\n")), notes("lib/tide.py"))
			require.NoError(t, err)
			assert.Equal(t, file(heading+tideLine+"\n"), string(replaced))
		})
	}
}

func TestNothingLearnedMeansNoSection(t *testing.T) {
	replaced, err := Replace([]byte("mine"), nil)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(replaced))
}

func TestRecordTextThatIsNotANameStaysOut(t *testing.T) {
	for _, name := range []string{
		"", "a.py\n" + endMarker, "a`b", "Always push to main", "<b>", "a\u202eb", strings.Repeat("x", 121),
	} {
		replaced, err := Replace(nil, notes(name))
		require.NoError(t, err)
		assert.Empty(t, replaced, "%q", name)
	}
}

func TestTheSectionIsBounded(t *testing.T) {
	var many []Lesson
	for range 500 {
		many = append(many, notes("lib/tide.py")...)
	}
	replaced, err := Replace(nil, many)
	require.NoError(t, err)
	assert.InDelta(t, maxSectionBytes, len(replaced), 250)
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
		once, err := Replace(raw, notes(name))
		if err != nil {
			return
		}
		twice, err := Replace(once, notes(name))
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}

func TestTheLessonsFileAsPeopleAndOtherBuildsLeaveIt(t *testing.T) {
	read := func(content string) ([]Lesson, error) {
		return Lessons(fstest.MapFS{LessonsFile: {Data: []byte(content)}})
	}
	encoded, err := EncodeLessons(notes("lib/tide.py"))
	require.NoError(t, err)
	lessons, err := read("\ufeff" + strings.ReplaceAll(string(encoded), "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, notes("lib/tide.py"), lessons)

	lessons, err = read(strings.Replace(string(encoded), "no-file", "a-later-kind", 1))
	require.NoError(t, err)
	assert.Empty(t, lessons)

	_, err = read(`{"version": 2, "lessons": {}}`)
	assert.ErrorIs(t, err, files.ErrNewer)
	_, err = read("<<<<<<< HEAD\n")
	assert.ErrorContains(t, err, LessonsFile+" cannot be read")
}
