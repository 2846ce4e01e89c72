package memory

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Note is one line of the section. The zero value is left out.
type Note struct{ sentence string }

// Name is text from a record, such as a path, a tool or a class of error.
type Name string

// NewNote fills in one of hubsync's own sentences. Text from a record must be
// passed as a Name. A model will read the note, so one that would carry prose
// or markup is dropped whole: no quoting makes an instruction harmless.
func NewNote(sentence string, values ...any) Note {
	values = slices.Clone(values)
	for i, value := range values {
		if name, fromRecord := value.(Name); fromRecord {
			if !name.isPlain() {
				return Note{}
			}
			values[i] = "`" + name + "`"
		}
	}
	return Note{fmt.Sprintf(sentence, values...)}
}

const maxNameLength = 120

// isPlain allows one space, for "go test" and "My Notes/a.md".
func (n Name) isPlain() bool {
	return n != "" && utf8.RuneCountInString(string(n)) <= maxNameLength && strings.Count(string(n), " ") <= 1 &&
		!strings.ContainsFunc(string(n), func(r rune) bool {
			return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn, unicode.Mc) &&
				!strings.ContainsRune(" ._-/:+@#→", r)
		})
}
