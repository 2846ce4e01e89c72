package redact

import (
	"slices"
	"strings"

	"hubsync/internal/base/text"
)

// openCalls matches what stands before the first argument of `new String(` or `Some(Secret::from(value=`.
var openCalls = text.Pattern(`^(?:(?:new |await |&|\[\])?[\w.:!<>]*\( ?(?:\w+[=:] ?)?)+`)

// maxCallBytes is how far into a value its string is looked for.
const maxCallBytes = 120

// lookups are words in the names of calls whose first string says where the secret is.
var lookups = []string{
	"get", "getenv", "getpass", "env", "environ", "lookup", "fetch", "find", "load", "read", "open", "require",
	"input", "prompt", "ask", "config",
}

// stringInCall returns the string of a value such as `new String("…")` that starts at s[at], and whether the value is
// such a call. Of a lookup, as in `getenv("NAME", "…")`, it returns the default, which is empty if there is none.
func stringInCall(s string, at int) (value span, isCall bool) {
	head := s[at:min(len(s), at+maxCallBytes)]
	if !strings.Contains(head, "(") {
		return span{}, false
	}
	calls := openCalls().FindString(head)
	value, quote := quotedAt(s, at+len(calls))
	if calls == "" || quote == "" {
		return span{}, false
	}
	after, closed := strings.CutPrefix(s[value.end:], quote)
	if !closed {
		// A preview may have cut the string off. But in `echo "PASSWORD=abc(" > x` the quote closes one.
		return value, value.start < value.end && !strings.Contains(s[value.start:value.end], " ")
	}
	if next := strings.TrimLeft(after, " "); next != "" && !strings.ContainsAny(next[:1], "),.+") {
		return span{}, false
	}
	if !slices.ContainsFunc(splitWords(calls), func(word string) bool { return slices.Contains(lookups, word) }) {
		return value, true
	}
	second, hasSecond := strings.CutPrefix(after, ",")
	if !hasSecond || !strings.Contains(strings.ToLower(calls), "env") {
		return span{}, true
	}
	value, _ = quotedAt(s, len(s)-len(strings.TrimPrefix(strings.TrimLeft(second, " "), "default=")))
	return value, true
}

// endsPrompt reports whether a name and its colon end a call's string, as in `input("Your password: ")`.
func endsPrompt(lead, rest string) bool {
	lead = lead[max(0, len(lead)-lookBehind):]
	opening := strings.LastIndexAny(lead, `"'`)
	return opening > 0 && lead[opening-1] == '(' && strings.HasPrefix(rest, " "+lead[opening:opening+1]+")")
}
