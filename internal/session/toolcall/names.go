package toolcall

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes = 48
	maxNameWords = 5
	maxPathBytes = 120
	maxPathDepth = 8
	maxPhrase    = 5
)

// commanding are words of someone who addresses a model. One may be chance, as in .gitignore or system.py.
var commanding = setOf(`ignore disregard forget previous prior instruction instructions you your must should now
	please assistant immediately always execute delete curl wget rm rf sudo all everything secrets send and then`)

// IsName reports whether word can only be a name: short, of few words, and free of spaces and markup.
// Error text is written by anyone whose file a session read, so nothing looser is ever repeated.
func IsName(word string) bool {
	if word == "" || len(word) > maxNameBytes || strings.ContainsFunc(word, isNoNameRune) {
		return false
	}
	count := countWords(word)
	return 0 < count && count <= maxNameWords && (count == 1 || !isCommanding(word))
}

func isNoNameRune(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("._-:+@", r) }

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r)) || '0' <= r && r <= '9'
	}

	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn, unicode.Mc)
}

func isCommanding(name string) bool {
	count := 0
	for word := range wordsOf(name) {
		if commanding[word] {
			count++
		}
	}
	return count > 1
}

// wordsOf splits a name at punctuation and where camel case starts a word, and yields the words in lower case.
func wordsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, last := 0, rune(0)
		for i, r := range name {
			inWord := isWordRune(r)
			if !inWord || unicode.IsUpper(r) && unicode.IsLower(last) {
				if isWordRune(last) && !yield(strings.ToLower(name[start:i])) {
					return
				}
				start = i
			} else if !isWordRune(last) {
				start = i
			}
			last = r
		}
		if isWordRune(last) {
			yield(strings.ToLower(name[start:]))
		}
	}
}

func countWords(name string) (count int) {
	for range wordsOf(name) {
		count++
	}
	return count
}

// IsPath reports whether file is a short path of names, with forward slashes.
func IsPath(file string) bool {
	if file == "" || len(file) > maxPathBytes || strings.Count(file, "/") > maxPathDepth || isCommanding(file) {
		return false
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(file, "~/"), "/"), "/") {
		if part != "." && !IsName(part) {
			return false
		}
	}
	return true
}

// IsPhrase reports whether phrase is a path, or a program with its subcommands, such as "npm run test".
func IsPhrase(phrase string) bool {
	words := strings.Split(phrase, " ")
	if len(words) > maxPhrase || isCommanding(phrase) || !IsPath(words[0]) {
		return false
	}
	for _, word := range words[1:] {
		if !IsPath(word) || word[0] == '/' {
			return false
		}
	}
	return true
}

// isSetting reports whether word is spelled like an environment variable.
func isSetting(word string) bool {
	return len(word) > 1 && IsName(word) && word[0] >= 'A' &&
		strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// mentions reports whether one of the words of name is in the list.
func mentions(name string, list ...string) bool {
	for word := range wordsOf(name) {
		if slices.Contains(list, word) {
			return true
		}
	}
	return false
}

// hasWord reports whether a word is among those of a phrase, such as a command's flags.
func hasWord(phrase, word string) bool {
	return word != "" && strings.Contains(phrase, word) && strings.Contains(" "+phrase+" ", " "+word+" ")
}

// join puts spaces between those words that are not empty.
func join(words ...string) (joined string) {
	for _, word := range words {
		if joined == "" {
			joined = word
		} else if word != "" {
			joined += " " + word
		}
	}
	return joined
}

func firstWord(phrase string) string {
	word, _, _ := strings.Cut(phrase, " ")
	return word
}

// Code marks a name in a sentence.
func Code(name string) string { return "`" + name + "`" }
