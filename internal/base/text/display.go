package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// Printable replaces what a terminal would obey rather than show: control
// characters other than newline and tab, and direction overrides.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		isPlain := ' ' <= r && r <= '~' || r == '\n' || r == '\t'
		if !isPlain && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return utf8.RuneError
		}
		return r
	}, s)
}

// Line returns s as one printable line.
func Line(s string) string {
	return Printable(strings.Join(strings.Fields(s), " "))
}

// Cut shortens s to at most limit code points, ending in an ellipsis. It never
// cuts inside a character as a reader sees it, such as a letter and its accent.
func Cut(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	end, used := 0, 1
	for clusters := uniseg.NewGraphemes(s); clusters.Next(); {
		used += utf8.RuneCountInString(clusters.Str())
		if used > limit {
			break
		}
		_, end = clusters.Positions()
	}
	return strings.TrimRight(s[:end], " ") + "…"
}

// Markdown returns s as one line that renders as itself inside a Markdown
// paragraph, list item or table cell.
func Markdown(s string) string {
	var escaped strings.Builder
	runes := []rune(Line(s))
	for i, r := range runes {
		// An underscore inside a word is not emphasis, and file names are full of them.
		inWord := i > 0 && i < len(runes)-1 && isWordRune(runes[i-1]) && isWordRune(runes[i+1])
		opensBlock := i == 0 && strings.ContainsRune("#-+=", r)
		if strings.ContainsRune("\\`*[]<>|&~", r) || r == '_' && !inWord || opensBlock {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Words returns the runs of letters and digits in s, in lower case.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !isWordRune(r) })
}

// List joins the first limit names with commas and counts the rest.
func List(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Plain removes the sequences with which programs colour their output.
func Plain(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	return ansi.Strip(output)
}
