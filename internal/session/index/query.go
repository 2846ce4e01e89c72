package index

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/base/hint"
)

// Mode is how a query is read.
type Mode string

// The modes. Only Words can use the index; the others scan.
const (
	ByWords     Mode = ""      // words, "phrases" and prefix*, all of which must occur
	ByExactText Mode = "exact" // these very characters
	ByRegex     Mode = "regex" // a regular expression in Go's syntax
)

// maxQueryBytes is far more than anyone types, and bounds the work that a pasted file would cause.
const maxQueryBytes = 4096

// Query is what to look for: either Terms, or a pattern to scan for.
type Query struct {
	Terms   []Term
	typed   string         // in lower case, without quotes
	pattern *regexp.Regexp // nil if the query has terms
}

// Term is words that must follow each other, as those of a quoted phrase or of "auto_commit.go" do.
type Term struct {
	words  []string
	prefix bool // the last word may go on
}

// ParseQuery reads a query. Any text is valid as Words; one that has no words, such as "->", is scanned for.
func ParseQuery(typed string, mode Mode) (Query, error) {
	switch {
	case strings.TrimSpace(typed) == "":
		return Query{}, hint.With(errors.New("the query is empty"), "give a word to search for, or use `sessions list`")
	case len(typed) > maxQueryBytes:
		err := fmt.Errorf("the query has %d bytes, and the limit is %d", len(typed), maxQueryBytes)
		return Query{}, hint.With(err, "search for a line of it")
	case mode == ByRegex:
		pattern, err := regexp.Compile(typed)
		if err != nil {
			return Query{}, hint.With(err, "correct it, or use --exact to find these very characters")
		}
		return Query{pattern: pattern}, nil
	}
	if terms := parseTerms(typed); mode == ByWords && len(terms) > 0 {
		return Query{Terms: terms, typed: strings.ToLower(strings.Trim(typed, `"* `))}, nil
	}
	sought := []string{typed}
	if mode == ByWords {
		sought = signsIn(strings.TrimSpace(typed))
	}
	for i, literal := range sought {
		sought[i] = regexp.QuoteMeta(strings.ToValidUTF8(literal, "\uFFFD"))
	}
	pattern, err := regexp.Compile(strings.Join(sought, "|"))
	return Query{pattern: pattern}, err
}

// signsIn returns what to scan for when a query has no words: what is in quotes, or else any of its parts.
func signsIn(typed string) []string {
	if len(typed) > 2 && typed[0] == '"' && typed[len(typed)-1] == '"' {
		return []string{typed[1 : len(typed)-1]}
	}
	return strings.Fields(typed)
}

func parseTerms(typed string) (terms []Term) {
	for rest := strings.TrimSpace(typed); rest != ""; {
		end := strings.IndexFunc(rest+" ", unicode.IsSpace)
		if closing := strings.IndexByte(rest[1:], '"'); rest[0] == '"' && closing >= 0 {
			end = len(rest) - len(strings.TrimLeft(rest[closing+2:], "*"))
		}
		term := Term{prefix: strings.HasSuffix(strings.TrimSuffix(rest[:end], `"`), "*")}
		for _, word := range words(rest[:end]) {
			term.words = append(term.words, string(word))
		}
		if len(term.words) > 0 {
			terms = append(terms, term)
		}
		rest = strings.TrimSpace(rest[end:])
	}
	return terms
}

// Phrase returns all the terms as one, in the order in which they were typed.
func (q Query) Phrase() (phrase Term) {
	for _, term := range q.Terms {
		phrase = Term{slices.Concat(phrase.words, term.words), term.prefix}
	}
	return phrase
}

// Expression returns the term for FTS5's MATCH. Words hold no punctuation, so the quotes make all of it text.
func (t Term) Expression() string {
	quoted := `"` + strings.Join(t.words, " ") + `"`
	if t.prefix {
		return quoted + "*"
	}
	return quoted
}
