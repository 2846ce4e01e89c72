// Package redact removes secrets and private prose from what hubsync publishes.
// Every method is idempotent, so that a record compares equal before and after it is pushed.
package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Placeholder stands where something was removed. It is a bare word so that it
// is harmless in JSON, YAML, Markdown and URLs alike.
const Placeholder = "REDACTED"

// Redactor applies the built-in rules and a hub's own patterns. It is safe for concurrent use.
type Redactor struct{ patterns []*regexp.Regexp }

// New compiles the hub's patterns.
func New(patterns []string) (*Redactor, error) {
	r := &Redactor{}
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("redact.patterns: %w", err)
		}
		r.patterns = append(r.patterns, compiled)
	}
	return r, nil
}

// Text redacts plain text.
func (r *Redactor) Text(s string) string {
	return untilStable(s, func(s string) string { return replace(s, r.find(s)) })
}

// maxPasses bounds patterns that find a new match beside each placeholder they leave.
const maxPasses = 16

// untilStable repeats a pass until it changes nothing, which is what makes redaction idempotent.
func untilStable(s string, pass func(string) string) string {
	for range maxPasses {
		redacted := pass(s)
		if redacted == s {
			return s
		}
		s = redacted
	}
	return Placeholder
}

type span struct{ start, end int }

func (r *Redactor) find(s string) []span {
	spans := slices.DeleteFunc(append(findTokens(s), findShapes(s)...), func(found span) bool {
		return isExample(s[found.start:found.end])
	})
	if mentionsSecret(s) {
		spans = slices.Concat(spans, findNamed(s), findHinted(s))
	}
	for _, pattern := range r.patterns {
		spans = append(spans, matches(pattern, s)...)
	}
	return spans
}

// matches returns where the pattern matches, or its groups named "secret" if it has any.
func matches(pattern *regexp.Regexp, s string) []span {
	var groups []int
	for group, name := range pattern.SubexpNames() {
		if name == "secret" {
			groups = append(groups, group)
		}
	}
	if groups == nil {
		groups = []int{0}
	}
	var spans []span
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		for _, group := range groups {
			if found := (span{match[2*group], match[2*group+1]}); found.start < found.end {
				spans = append(spans, found)
			}
		}
	}
	return spans
}

// replace puts one placeholder over each run of overlapping spans. Placeholders
// already in s count as spans, so a match inside one changes nothing.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	for end := 0; ; {
		at := strings.Index(s[end:], Placeholder)
		if at < 0 {
			break
		}
		end += at + len(Placeholder)
		spans = append(spans, span{end - len(Placeholder), end})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var out strings.Builder
	done := 0
	for _, next := range spans {
		if next.start >= done {
			out.WriteString(s[done:next.start])
			out.WriteString(Placeholder)
		}
		done = max(done, next.end)
	}
	out.WriteString(s[done:])
	return out.String()
}
