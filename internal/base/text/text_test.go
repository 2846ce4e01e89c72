package text

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryWayOfSavingReadsTheSameAndWritesBack(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":           "aé\nb\n",
		"BOM":             "\ufeffaé\nb\n",
		"CRLF":            "aé\r\nb\r\n",
		"mixed line ends": "aé\r\nb\n",
		"UTF-16LE":        "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00",
		"UTF-16BE":        "\xfe\xff\x00a\x00\xe9\x00\n\x00b\x00\n",
	} {
		require.Equal(t, "aé\nb\n", string(Clean([]byte(saved))), name)
		decoded, style := Decode([]byte(saved))
		require.Equal(t, saved, string(style.Encode(decoded)), name)
	}
}

func TestAnEncodingThatWouldHaveToBeGuessedIsReported(t *testing.T) {
	for saved, cause := range map[string]string{"a\rb\r": "CR alone", "a\x00\n\x00b\x00\n\x00": "UTF-16 without"} {
		_, _, err := DecodeExactly([]byte(saved))
		require.ErrorContains(t, err, cause)
	}
}

func TestTextCannotCommandATerminal(t *testing.T) {
	require.Equal(t, "�[2Ja�b�\n\tc", Printable("\x1b[2Ja\rb\u202e\n\tc"))
	require.Equal(t, "two lines", Line(" two\r\nlines "))
}

func TestTextCannotBecomeMarkup(t *testing.T) {
	require.Equal(t, `\# a\|b \<img\> \[x\](y) \*\_z\_\* my_file.py`, Markdown("# a|b\n<img> [x](y) *_z_* my_file.py"))
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	require.Equal(t, "abcd", Cut("abcd", 4))
	require.Equal(t, "äöü…", Cut("äöüäöü", 4))
	require.Equal(t, "ab…", Cut("abe\u0301fg", 4), "the accent stays with its letter")
}

func TestCountsAndListsReadAsEnglish(t *testing.T) {
	require.Equal(t, []string{"1 entry", "2 entries", "0 days"},
		[]string{Count(1, "entry"), Count(2, "entry"), Count(0, "day")})
	require.Equal(t, "a, b and 2 more", List([]string{"a", "b", "c", "d"}, 2))
}
