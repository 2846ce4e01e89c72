package toolcall

import (
	"strings"
)

// Folded is the form in which keywords are looked for.
// It makes "Wall thickness" and "wall-thickness" equal wall_thickness.
func Folded(s string) string {
	folded := []byte(strings.ToLower(s))
	for i, b := range folded {
		if b == ' ' || b == '-' {
			folded[i] = '_'
		}
	}
	return string(folded)
}
