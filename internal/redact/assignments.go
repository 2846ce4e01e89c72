package redact

import (
	"slices"
	"strings"
	"unicode"
)

// findAssignments finds the values in `NAME=value` and `name: value` whose names say that they are secret.
func findAssignments(s string) []span {
	if !mentionsSecret(s) {
		return nil
	}
	var spans []span
	for at := 0; at < len(s); at++ {
		if s[at] != '=' && s[at] != ':' {
			continue
		}
		name, lead := nameBefore(s[:at])
		if !isSecretName(name) {
			continue
		}
		if value, found := valueAfter(s, at); found &&
			(s[at] == '=' || !isProse(lead, name, s[at+1:value.end], s[value.end:])) {
			spans = append(spans, value)
			at = value.end
		}
	}
	return spans
}

func mentionsSecret(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc([]string{"key", "token", "pass", "secret", "pwd", "credential", "_auth"},
		func(clue string) bool { return strings.Contains(s, clue) })
}

// nameBefore returns the name that ends s, and the text that leads up to it.
func nameBefore(s string) (name, lead string) {
	s = strings.TrimRight(s, " \t\"'\\]")
	lead = strings.TrimRightFunc(s, func(r rune) bool {
		return r <= unicode.MaxASCII && (r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r))
	})
	return s[len(lead):], lead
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

// isSecretName tells DB_PASSWORD and apiKey from input_tokens, sort_key and PWD.
func isSecretName(name string) bool {
	if !mentionsSecret(name) {
		return false
	}
	// A second one is often numbered, as in API_KEY_2.
	words := splitWords(strings.TrimRight(name, "0123456789"))
	last := words[len(words)-1]
	shouted := name == strings.ToUpper(name)
	switch last {
	case "key", "keys":
		if len(words) == 1 {
			return shouted
		}
		switch words[len(words)-2] {
		case "api", "access", "private", "secret", "signing", "encryption", "license", "auth", "account", "master", "client",
			"app", "admin", "deploy", "service", "subscription", "shared", "ssh", "hmac", "jwt",
			"anthropic", "openai", "gemini", "aws", "azure", "stripe":
			return true
		case "public", "primary", "foreign", "sort", "cache", "partition":
			return false
		}
		return shouted
	case "pwd":
		return name != "PWD"
	case "pass":
		return len(words) > 1 &&
			(shouted || slices.Contains([]string{"db", "admin", "root", "user", "smtp", "ftp", "ssh"}, words[len(words)-2]))
	case "auth":
		return shouted || name == "_auth"
	case "file",
		"path",
		"dir",
		"url",
		"uri",
		"name",
		"id",
		"type",
		"count",
		"limit",
		"length",
		"ttl",
		"usage",
		"budget",
		"helper":
		return false
	}
	if slices.ContainsFunc(
		[]string{"password", "passwd", "passphrase", "secret", "secrets", "token", "apikey", "credential", "credentials"},
		func(ending string) bool { return strings.HasSuffix(last, ending) }) {
		return true
	}
	// An environment variable may qualify the word, as SECRET_KEY_BASE and API_KEY_PROD do.
	return shouted && len(words) > 1 && isSecretName(strings.ToUpper(strings.Join(words[:len(words)-1], "_"))) &&
		!slices.Contains(words, "pass")
}

const maxNameWords = 12

// splitWords cuts snake_case, kebab-case and camelCase, and keeps the last few words.
func splitWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if r == '_' || r == '-' {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.Fields(spaced.String())
	return words[max(0, len(words)-maxNameWords):]
}

// valueAfter returns the value that follows the separator at s[at], without its quotes.
func valueAfter(s string, at int) (value span, found bool) {
	rest := strings.TrimLeft(afterOperator(s[at:]), " \t")
	start := len(s) - len(rest)
	opening := rest[:len(rest)-len(strings.TrimLeft(rest, `\`))]

	if quote := rest[len(opening):]; strings.HasPrefix(quote, `"`) || strings.HasPrefix(quote, "'") {
		start += len(opening) + 1
		value = span{start, start + quotedLength(s[start:], opening+quote[:1])}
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

// afterOperator steps over the separator that starts s, as other languages spell it too.
func afterOperator(s string) string {
	for _, operator := range []string{":=", "=>", ": str =", ": string =", ": String ="} {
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

// isSecretValue leaves out switches and references to a secret kept elsewhere.
func isSecretValue(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "none", "nil":
		return false
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	isVariable = isVariable &&
		(strings.HasPrefix(variable, "{") || strings.Trim(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "")
	return !isVariable
}
