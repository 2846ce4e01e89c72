package index

import "strings"

// Words leave out punctuation, so c++ is the word c. To rank the very text first, the index also holds each word that
// begins or ends with one of these signs as a token of its own, which no word can be.
const (
	leadingSigns  = "$-@#.%~!&:/_"
	trailingSigns = "+#!?"
	maxSigns      = 2
)

// appendSigned appends those tokens for a text in the form that AppendWords gives.
func appendSigned(row, text []byte) []byte {
	for at := 0; at < len(text); at++ {
		if !inWord[text[at]] {
			continue
		}
		start := at
		for at < len(text) && inWord[text[at]] {
			at++
		}
		before, after := start, at
		for before > 0 && isLeading[text[before-1]] {
			before--
		}
		for after < len(text) && isTrailing[text[after]] {
			after++
		}
		// The dot of a.go belongs to neither word.
		if before < start && (before == 0 || !inWord[text[before-1]]) {
			row = appendToken(row, text[max(before, start-maxSigns):at])
		}
		if after > at {
			row = appendToken(row, text[start:min(after, at+maxSigns)])
		}
	}
	return row
}

// appendToken spells each sign as a character for private use, which the tokenizer takes for a letter.
func appendToken(row, signed []byte) []byte {
	row = append(row, ' ')
	for _, b := range signed {
		if inWord[b] {
			row = append(row, b)
		} else {
			row = append(row, 0xee, 0x80, 0x80+byte(strings.IndexByte(leadingSigns+trailingSigns, b)))
		}
	}
	return row
}

var inWord, isLeading, isTrailing = func() (word, leading, trailing [256]bool) {
	for b := range 256 {
		word[b] = b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
		leading[b] = strings.IndexByte(leadingSigns, byte(b)) >= 0
		trailing[b] = strings.IndexByte(trailingSigns, byte(b)) >= 0
	}
	return word, leading, trailing
}()
