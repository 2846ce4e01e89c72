package redact

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// mentionsSecret is the quick look that spares most text the search for names.
func mentionsSecret(s string) bool { return nameClues().anyIn(s) }

var nameClues = sync.OnceValue(func() *clues {
	all := &clues{}
	all.add(0, "key", "token", "pass", "secret", "pwd", "credential", "auth", "bearer", "cookie")
	return all
})

var (
	secretEndings = []string{
		"password", "passwd", "passphrase", "passcode", "secret", "secrets", "token", "apikey", "accesskey", "secretkey",
		"credential", "credentials",
	}
	// secretKeys and plainKeys are the words that may come before "key".
	secretKeys = []string{
		"api", "access", "private", "secret", "signing", "encryption", "license", "auth", "account", "master", "client",
		"app", "admin", "deploy", "service", "subscription", "shared", "ssh", "hmac", "jwt", "consumer", "preshared",
		"anthropic", "openai", "gemini", "aws", "azure", "stripe",
	}
	plainKeys = []string{"public", "primary", "foreign", "sort", "cache", "partition"}
	// secretPasses may come before "pass", which also counts tests and rounds.
	secretPasses = []string{"db", "admin", "root", "user", "smtp", "ftp", "ssh", "proxy", "mysql", "redis"}
	// aboutASecret end the name of something that describes a secret and is none.
	aboutASecret = []string{
		"file", "path", "dir", "url", "uri", "name", "id", "type", "count", "limit", "length", "ttl", "usage", "budget",
		"helper",
	}
)

// IsSecretName tells DB_PASSWORD and apiKey from input_tokens, sort_key and PWD.
func IsSecretName(name string) bool {
	if !mentionsSecret(name) {
		return false
	}
	// A second one is often numbered, as in API_KEY_2.
	words := splitWords(strings.TrimRight(name, digits))
	if len(words) == 0 {
		return false
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	shouted := name == strings.ToUpper(name)
	switch {
	case last == "key" || last == "keys":
		return slices.Contains(secretKeys, before) || shouted && !slices.Contains(plainKeys, before)
	case last == "pwd":
		return name != "PWD"
	case last == "pass":
		return before != "" && (shouted || slices.Contains(secretPasses, before))
	case last == "auth":
		return shouted || name == "_auth"
	case slices.Contains(aboutASecret, last):
		return false
	case slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(last, ending) }):
		return true
	}
	// An environment variable may qualify the word, as SECRET_KEY_BASE and API_KEY_PROD do.
	return shouted && before != "" && !slices.Contains(words, "pass") &&
		IsSecretName(strings.ToUpper(strings.Join(words[:len(words)-1], "_")))
}

const maxNameWords = 12

// splitWords cuts prose, snake_case, kebab-case and camelCase, and keeps the last few words, in lower case.
func splitWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.Fields(spaced.String())
	return words[max(0, len(words)-maxNameWords):]
}

// isSecretValue leaves out switches, examples and references to a secret kept elsewhere.
func isSecretValue(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "none", "nil", "value":
		return false
	}
	if isExample(value) {
		return false
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	return !isVariable || !strings.HasPrefix(variable, "{") && strings.Trim(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != ""
}

// isSecretField judges a value in JSON or YAML by its key.
func isSecretField(key, value string) bool {
	if !mentionsSecret(key) || !isSecretValue(value) {
		return false
	}
	words := splitWords(key)
	switch last := words[len(words)-1]; {
	case IsSecretName(key):
		return true
	case last == "cookie":
		return strings.Contains(value, "=")
	case last == "authorization":
		scheme, _, _ := strings.Cut(strings.ToLower(value), " ")
		return slices.Contains([]string{"basic", "bearer", "token", "digest"}, scheme) || strings.ContainsAny(value, digits)
	default:
		return !slices.Contains(wordsForIDs, last) && hasHint(words) && looksRandom(value)
	}
}
