package redact

import (
	"iter"
	"strings"
)

// clues finds many short strings in one pass, without regard to case. Most
// text has none of them, and then needs no closer look.
type clues struct {
	byFirstByte [256][]clue
	startsOne   [256][256]bool // by a clue's first two bytes
}

type clue struct {
	text  string
	owner int // what it is a clue to
}

// small turns a capital into its small letter. What it does to other bytes only costs a needless comparison.
func small(b byte) byte { return b | 0x20 }

func (c *clues) add(owner int, texts ...string) {
	for _, text := range texts {
		first := small(text[0])
		c.byFirstByte[first] = append(c.byFirstByte[first], clue{text, owner})
		c.startsOne[first][small(text[1])] = true
	}
}

// in yields each clue in s, and where it starts.
func (c *clues) in(s string) iter.Seq2[int, clue] {
	return func(yield func(int, clue) bool) {
		for at := range len(s) - 1 {
			if !c.startsOne[small(s[at])][small(s[at+1])] {
				continue
			}
			for _, candidate := range c.byFirstByte[small(s[at])] {
				end := at + len(candidate.text)
				if end > len(s) || small(s[end-1]) != small(candidate.text[len(candidate.text)-1]) {
					continue
				}
				if strings.EqualFold(s[at:end], candidate.text) && !yield(at, candidate) {
					return
				}
			}
		}
	}
}

func (c *clues) anyIn(s string) bool {
	for range c.in(s) {
		return true
	}
	return false
}
