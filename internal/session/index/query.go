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

// The modes. Those of words use the index; the others scan.
const (
	ByWords     Mode = ""      // words, "phrases" and prefix*, all of which must occur
	BySomeWords Mode = "some"  // the same, but the more of them occur the better
	ByExactText Mode = "exact" // these very characters
	ByRegex     Mode = "regex" // a regular expression in Go's syntax
)

// maxQueryBytes is far more than anyone types, and bounds the work that a pasted file would cause.
const maxQueryBytes = 4096

// Query is what to look for: either Terms, or a pattern to scan for.
type Query struct {
	Terms   []Term
	some    bool           // a session need not have every term
	typed   string         // in lower case, without quotes
	pattern *regexp.Regexp // nil if the query has terms
}

// Term is words that must follow each other, as those of a quoted phrase or of "auto_commit.go" do.
type Term struct {
	words  []string
	prefix bool // the last word may go on

	typed  string   // in lower case, without quotes
	signed []string // the tokens that a text has if it has the term's signs too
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
	byWords := mode == ByWords || mode == BySomeWords
	if terms := parseTerms(typed); byWords && len(terms) > 0 {
		if telling := slices.DeleteFunc(slices.Clone(terms), Term.isFiller); mode == BySomeWords && len(telling) > 0 {
			terms = telling
		}
		return Query{Terms: terms, some: mode == BySomeWords, typed: strings.ToLower(strings.Trim(typed, `"* `))}, nil
	}
	sought := []string{typed}
	if byWords {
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
			term.typed = strings.ToLower(strings.Trim(rest[:end], `"*`))
			if !term.prefix {
				// A question mark ends a question more often than a name.
				term.signed = strings.Fields(string(appendSigned(nil, AppendWords(nil, strings.TrimRight(term.typed, "?")))))
			}
			terms = append(terms, term)
		}
		rest = strings.TrimSpace(rest[end:])
	}
	return terms
}

// Phrase returns all the terms as one, in the order in which they were typed.
func (q Query) Phrase() (phrase Term) {
	for _, term := range q.Terms {
		phrase = Term{words: slices.Concat(phrase.words, term.words), prefix: term.prefix}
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

// signedExpression is Expression for the rows that have the term's signs too.
func (t Term) signedExpression() string {
	return t.Expression() + ` "` + strings.Join(t.signed, `" "`) + `"`
}

// fillers are the words of an English question that say nothing of its subject.
const fillers = ` a about again ago an and any are as at be been before but by can could did do does done earlier for
	from had has have how i if in is it last me my of on or our should that the their then there they this to today us
	was we week were what when where which who why will with would yesterday you your `

func (t Term) isFiller() bool {
	return len(t.words) == 1 && len(t.signed) == 0 && slices.Contains(strings.Fields(fillers), t.words[0])
}
