package toolcall

import (
	"strings"
	"unicode"
)

// Folded is the form in which keywords are looked for. It makes "Wall thickness" and "wall-thickness" equal wall_thickness.
func Folded(s string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' {
			return '_'
		}
		return unicode.ToLower(r)
	}, s)
}
