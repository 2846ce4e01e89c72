package redact

import (
	"hubsync/internal/base/text"
)

// Instructions and skills often show where a secret goes without holding one. Each form here is narrow enough that
// nobody would choose it as a password.

const maxExampleBytes = 80

var (
	// askedFor matches YOUR_GEMINI_API_KEY, sk-your-key-here and <api token>. An unquoted value ends at a space.
	askedFor = text.Pattern(`(?i)^(?:(?:[a-z]+[-_]){0,2}(?:your|insert|paste|enter)[-_ ][a-z_ -]*` + secretWord +
		`|<[a-z_ -]*` + secretWord + `>|<your)$`)
	// blankedOut matches what is left of a value after the prefix of a token, such as xxxx and an ellipsis.
	blankedOut = text.Pattern(`^(?:[xX]{3,}|\*{3,}|\.{3}|…)$`)
	// lookedUp matches the start of code that reads the secret from somewhere else.
	lookedUp = text.Pattern(`^(?:(?:process\.env\.|import\.meta\.env\.|\$env:)[A-Z][A-Z0-9_]*!?|%[A-Z]+_[A-Z_]+%|` +
		`(?:os\.environ|process\.env|ENV)\[|\$\((?:cat|gh|op|pass|security|aws|gcloud|az|vault)(?: [^"']*)?)$`)
	// keyFile matches the path of a file that holds the secret.
	keyFile = text.Pattern(`^(?:~|\.|\$HOME|[A-Z]:)?[/\\][\w./\\-]+\.(?:json|pem|key)$`)
)

const secretWord = `(?:key|token|secret|password|here)`

// isExample reports whether a value only stands for a secret.
func isExample(value string) bool {
	if len(value) > maxExampleBytes {
		return false
	}
	for at, prefix := range tokenClues().in(value) {
		if at == 0 && blankedOut().MatchString(value[len(prefix.text):]) {
			return true
		}
	}
	return askedFor().MatchString(value) || blankedOut().MatchString(value) || lookedUp().MatchString(value) ||
		keyFile().MatchString(value)
}
