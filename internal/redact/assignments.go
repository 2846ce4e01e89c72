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
		if s[at] != '=' && s[at] != ':' || !isSecretName(nameBefore(s[:at])) {
			continue
		}
		if value, found := valueAfter(s, at); found {
			spans = append(spans, value)
			at = value.end
		}
	}
	return spans
}

func mentionsSecret(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc([]string{"key", "token", "pass", "secret", "pwd", "credential"},
		func(clue string) bool { return strings.Contains(s, clue) })
}

func nameBefore(s string) string {
	s = strings.TrimRight(s, " \t\"'\\]")
	return s[strings.LastIndexFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})+1:]
}

// isSecretName tells DB_PASSWORD and apiKey from input_tokens, sort_key and PWD.
func isSecretName(name string) bool {
	if !mentionsSecret(name) {
		return false
	}
	words := splitWords(name)
	last := words[len(words)-1]
	shouted := name == strings.ToUpper(name)
	switch last {
	case "key":
		if len(words) == 1 {
			return shouted
		}
		switch words[len(words)-2] {
		case "api", "access", "private", "secret", "signing", "encryption", "license", "auth", "account", "master", "client":
			return true
		case "public", "primary", "foreign", "sort", "cache", "partition":
			return false
		}
		return shouted
	case "pass", "pwd":
		return len(words) > 1 && shouted
	case "file", "path", "dir", "url", "uri", "name", "id", "type", "count", "limit", "length", "ttl", "usage", "budget", "helper":
		return false
	}
	if slices.ContainsFunc([]string{"password", "passwd", "passphrase", "secret", "token", "apikey", "credential", "credentials"},
		func(ending string) bool { return strings.HasSuffix(last, ending) }) {
		return true
	}
	// An environment variable may qualify the word, as SECRET_KEY_BASE and API_KEY_PROD do.
	return shouted && len(words) > 1 && isSecretName(strings.ToUpper(strings.Join(words[:len(words)-1], "_"))) && !slices.Contains(words, "pass")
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
	rest := strings.TrimLeft(s[at+1:], " \t")
	spaced := len(rest) < len(s[at+1:])
	start := len(s) - len(rest)
	opening := rest[:len(rest)-len(strings.TrimLeft(rest, `\`))]

	if quote := rest[len(opening):]; strings.HasPrefix(quote, `"`) || strings.HasPrefix(quote, "'") {
		start += len(opening) + 1
		value = span{start, start + quotedLength(s[start:], opening+quote[:1])}
		return value, isSecretValue(s[value.start:value.end])
	}
	length := strings.IndexAny(rest, " \t\r\n\"'`")
	if length < 0 {
		length = len(rest)
	}
	word := strings.TrimRight(rest[:length], `,;)}]\`)
	if spaced && s[at] == ':' && !strings.ContainsAny(word, "0123456789") && !endsLine(rest[length:]) {
		return span{}, false // prose, as in "fix token: handle expiry"
	}
	return span{start, start + len(word)}, isSecretValue(word) && !strings.ContainsAny(word[:1], "=:[{|>")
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
	isVariable = isVariable && (strings.HasPrefix(variable, "{") || strings.Trim(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "")
	return !isVariable
}
