package index

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file decides what a word is, for the index and for queries alike, and finds matches in text.
//
// A word is a run of letters and digits, without regard to case or Latin accents. In scripts that are written without
// spaces each character is a word, so that any part of a sentence can be searched for as a phrase.

// WordBreak stands between two texts in one row of the index. No query can hold it, so no phrase runs across it.
const WordBreak = " ¦ "

// AppendWords appends text in the form that FTS5's ascii tokenizer splits into this package's words.
// That tokenizer lowers and splits ASCII itself, and takes every other byte for a letter.
func AppendWords(row []byte, text string) []byte {
	for text != "" {
		ascii := 0
		for ascii < len(text) && text[ascii] < utf8.RuneSelf && text[ascii] != 0 {
			ascii++
		}
		row = append(row, text[:ascii]...)
		if ascii == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(text[ascii:])
		text = text[ascii+size:]
		switch folded, role := fold(r); role {
		case separator:
			row = append(row, ' ')
		case letter:
			row = utf8.AppendRune(row, folded)
		case wholeWord:
			row = append(utf8.AppendRune(append(row, ' '), folded), ' ')
		}
	}
	return row
}

// role is what a character does in a word.
type role int

const (
	separator role = iota
	letter
	wholeWord
	accent // part of a word, but not compared
)

func fold(r rune) (rune, role) {
	switch {
	case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
		return r, letter
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A', letter
	case r < utf8.RuneSelf || unicode.Is(unicode.Variation_Selector, r) || !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return r, separator
	case 0x300 <= r && r <= 0x36f:
		return r, accent
	case unicode.Is(unicode.Latin, r):
		base, _ := utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		return unicode.ToLower(base), letter
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return r, wholeWord
	}
	// Through upper case, so that Greek's two small sigmas meet.
	return unicode.ToLower(unicode.ToUpper(r)), letter
}

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// words yields where each word is, and its folded form, which is valid until the next word.
func words(text string) iter.Seq2[Span, []byte] {
	return func(yield func(Span, []byte) bool) {
		var word []byte
		start := 0
		for at, r := range text {
			folded, role := fold(r)
			if len(word) > 0 && (role == separator || role == wholeWord) {
				if !yield(Span{start, at}, word) {
					return
				}
				word = word[:0]
			}
			switch {
			case role == wholeWord && !yield(Span{at, at + utf8.RuneLen(r)}, utf8.AppendRune(word, folded)):
				return
			case role == letter:
				if len(word) == 0 {
					start = at
				}
				word = utf8.AppendRune(word, folded)
			}
		}
		if len(word) > 0 {
			yield(Span{start, len(text)}, word)
		}
	}
}
