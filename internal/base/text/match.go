package text

import (
	"regexp"
	"slices"
	"sync"
)

// Pattern returns a regular expression that is compiled on first use, so that it costs a hook nothing at start.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// OneOf reports whether word is one of the others.
func OneOf(word string, others ...string) bool { return slices.Contains(others, word) }
