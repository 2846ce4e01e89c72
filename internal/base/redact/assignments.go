package redact

import (
	"slices"
	"strings"
	"unicode"
)

// findNamed finds the values whose names say that they are secret, in the usual syntaxes.
func findNamed(s string) []span {
	var spans []span
	for at := 0; at < len(s); at++ {
		name := leading(s[at:], wordy)
		if name == "" {
			continue
		}
		end := at + len(name)
		if IsSecretName(name) {
			if value, found := valueOf(s, at, end); found {
				spans = append(spans, value)
				end = value.end
			}
		}
		at = end
	}
	return spans
}

// valueOf returns the value that belongs to the name s[start:end].
func valueOf(s string, start, end int) (value span, found bool) {
	lead, name := s[:start], s[start:end]
	next := len(s) - len(strings.TrimLeft(s[end:], " \t\"'\\]*"))
	if next == len(s) {
		return span{}, false
	}
	if separator, paired := valueKeyAfter(lead, s[end:]); paired {
		return valueAt(s, end+separator+1)
	}
	switch spaced := s[end] == ' ' || s[end] == '\t'; {
	case s[next] == ':' && endsPrompt(lead, s[next+1:]):
		return span{}, false
	case strings.HasPrefix(s[next:], ":** "): // a label in Markdown's bold
		value, found = valueAt(s, next+3)
		return value, found && !isProse(lead, name, s[next+3:value.end], s[value.end:])
	case s[next] == ':' && typeLength(s[next+1:]) > 0:
		// In a declaration only what is assigned can be a secret.
		rest := strings.TrimLeft(s[next+1+typeLength(s[next+1:]):], " ")
		if !strings.HasPrefix(rest, "=") {
			return span{}, false
		}
		return valueAt(s, len(s)-len(rest)+1)
	case s[next] == '=' || s[next] == ':' || strings.HasPrefix(s[next:], "?="):
		value, found = valueAt(s, len(s)-len(afterOperator(s[next:])))
		return value, found && (s[next] != ':' || !isProse(lead, name, s[next+1:value.end], s[value.end:]))
	case s[next] == '>' && strings.HasSuffix(lead, "<"):
		content := s[next+1:]
		content = content[:max(0, strings.IndexAny(content, "<> \t\r\n"))]
		value = span{next + 1, next + 1 + len(content)}
		return value, strings.HasPrefix(s[value.end:], "</") && isSecretValue(content)
	case s[next] == ',' && next > end && (name[0] == '-' || isSetter(lead)):
		value, found = valueAt(s, next+1)
		return value, found && strings.ContainsAny(s[value.start-1:value.start], `"'`) && s[value.start] != '-'
	case spaced && (isFlag(lead, name) || isDeclared(lead)):
		value, found = valueAt(s, end)
		return value, found && isArgument(s[value.start:value.end])
	}
	return span{}, false
}

// lookBehind is how much of the text before a name is read.
const lookBehind = 40

func wordsBefore(lead string) []string { return splitWords(lead[max(0, len(lead)-lookBehind):]) }

// valueKeyAfter finds the colon or equals sign of "value" in `name: DB_PASSWORD, value: …`.
func valueKeyAfter(lead, rest string) (separator int, found bool) {
	between := strings.NewReplacer(`\n`, "  ", `\r`, "  ").Replace(rest[:min(len(rest), 2*lookBehind)])
	key := strings.TrimLeft(between, " \t\r\n\"'\\,")
	after := strings.TrimLeft(key[len(leading(key, alphanumeric)):], " \"'\\")
	if !isValueKey(leading(key, alphanumeric)) || after == "" || after[0] != ':' && after[0] != '=' {
		return 0, false
	}
	words := wordsBefore(lead)
	return len(between) - len(after), len(words) > 0 && isNameKey(words[len(words)-1])
}

// isNameKey and isValueKey know the two keys of a pair such as {"name": "DB_PASSWORD", "value": "…"}.
func isNameKey(key string) bool {
	return slices.Contains([]string{"name", "key", "variable", "parameterkey"}, strings.ToLower(key))
}

func isValueKey(key string) bool {
	return strings.EqualFold(key, "value") || strings.EqualFold(key, "ParameterValue")
}

// isFlag leaves out the switches that take no value, such as --no-password and --with-token.
func isFlag(lead, name string) bool {
	first := splitWords(name)[0]
	return name[0] == '-' && (lead == "" || strings.ContainsAny(lead[len(lead)-1:], " \t\n`\"'")) &&
		!slices.Contains([]string{"no", "with", "ask", "show", "list", "skip"}, first)
}

// isDeclared reports whether the text leads up to a name as `ENV API_KEY …` and `set -gx API_KEY …` do.
func isDeclared(lead string) bool {
	lead = lead[max(0, len(lead)-lookBehind):]
	return slices.ContainsFunc([]string{
		"ENV ", "setenv ", "SetEnv ", "setx ", "#define ", " -x ", " -gx ", " -Ux ", "config set ", "configure set ",
	}, func(keyword string) bool { return strings.HasSuffix(lead, keyword) })
}

// isSetter reports whether the text opens a call such as setenv(" or define('.
func isSetter(lead string) bool {
	call, opened := strings.CutSuffix(strings.TrimRight(lead, " \"'\\"), "(")
	return opened && slices.ContainsFunc(wordsBefore(call), func(word string) bool {
		return slices.Contains([]string{"set", "setenv", "putenv", "put", "add", "define", "setdefault", "header"}, word)
	})
}

// isArgument tells a value from the next flag, a placeholder, or a sentence about the flag.
func isArgument(word string) bool {
	return !strings.ContainsAny(word[:1], "-<$&|") &&
		!slices.Contains([]string{"to", "is", "and", "or", "for", "in", "with", "flag", "option"}, word)
}

// isProse tells "fix token: handle expiry" and "Rotate the token: today" from `token: abc`.
func isProse(lead, name, value, rest string) bool {
	if !strings.HasPrefix(value, " ") || strings.ContainsAny(value, `0123456789"'`) {
		return false
	}
	before := strings.TrimRight(lead, " ")
	midSentence := before != lead && strings.TrimRightFunc(before, unicode.IsLetter) != before
	everyday := slices.Contains([]string{"token", "secret", "secrets", "credential", "credentials"}, strings.ToLower(name))
	return !endsLine(rest) || midSentence && everyday && value == strings.ToLower(value) && len(value) <= maxProseWord
}

const maxProseWord = 16

// valueAt returns the value that starts at s[at] or after some spaces, without its quotes.
func valueAt(s string, at int) (value span, found bool) {
	rest := strings.TrimLeft(s[at:], " \t")
	start := len(s) - len(rest)
	if value, quote := quotedAt(s, start); quote != "" {
		inBackticks := strings.TrimLeft(quote, `\`) == "`"
		return value, isSecretValue(s[value.start:value.end]) && (!inBackticks || isClosedWord(s, value))
	}
	if value, isCall := stringInCall(s, start); isCall {
		return value, isSecretValue(s[value.start:value.end])
	}
	// Decided before looking for the end, which a long run of such values would have sought over and over.
	if rest == "" || strings.ContainsAny(rest[:1], "=:[{|>") || strings.HasPrefix(rest, "${") {
		return span{}, false
	}
	length := strings.IndexAny(rest, " \t\r\n\"'`")
	if length < 0 {
		length = len(rest)
	}
	word := strings.TrimRight(rest[:length], `,;)}]\`)
	return span{start, start + len(word)}, isSecretValue(word)
}

// quotedAt returns the content of the string that starts at s[at], and its quote, which is "" if none starts there.
func quotedAt(s string, at int) (content span, quote string) {
	rest := s[at:]
	// A string may be marked as bytes or as raw.
	unmarked := rest[min(2, len(rest)-len(strings.TrimLeft(rest, "bBrRuUfFL@"))):]
	quoted := strings.TrimLeft(unmarked, `\`)
	if quoted == "" || !strings.ContainsAny(quoted[:1], "\"'`") {
		return span{}, ""
	}
	mark := quoted[:1]
	if strings.HasPrefix(quoted, mark+mark+mark) {
		mark = quoted[:3]
	}
	start := len(s) - len(quoted) + len(mark)
	quote = unmarked[:len(unmarked)-len(quoted)] + mark
	return span{start, start + quotedLength(s[start:], quote)}, quote
}

// isClosedWord tells a value in backticks from the prose after `TOKEN=` in Markdown.
func isClosedWord(s string, value span) bool {
	return strings.HasPrefix(s[value.end:], "`") && !strings.Contains(s[value.start:value.end], " ")
}

// afterOperator steps over the separator that starts s, as other languages spell it too.
func afterOperator(s string) string {
	for _, operator := range []string{":=", "?=", "=>"} {
		if rest, found := strings.CutPrefix(s, operator); found {
			return rest
		}
	}
	return s[1:]
}

// quotedLength finds the closing quote, or the end of the line where a preview cut it off.
func quotedLength(s, closing string) int {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\n' || s[i] == '\r' || strings.HasPrefix(s[i:], closing):
			return i
		case s[i] == '\\' && strings.HasPrefix(s[i+1:], closing):
			i++
		}
	}
	return len(s)
}

func endsLine(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest == "" || strings.ContainsAny(rest[:1], "\r\n#")
}
