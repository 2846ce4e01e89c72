package redact

import (
	"slices"
	"strings"
)

const (
	minRandomBytes = 20
	// hintReach is how many bytes around a random value are searched for a hint.
	hintReach = 48
)

// findHinted finds long random values that stand beside a word such as "token", in any syntax or in prose.
func findHinted(s string) []span {
	var spans []span
	for at := 0; at < len(s); at++ {
		if !alphanumeric.has(s[at]) {
			continue
		}
		end := at + len(leading(s[at:], wordy))
		for end < len(s) && (s[end] == '+' || s[end] == '/') {
			end += 1 + len(leading(s[end+1:], wordy))
		}
		end = len(s) - len(strings.TrimLeft(s[end:], "="))
		if end-at >= minRandomBytes && isHinted(s[max(0, at-hintReach):at], s[at:end], s[end:min(len(s), end+hintReach)]) {
			spans = append(spans, span{at, end})
		}
		at = end
	}
	return spans
}

func isHinted(before, value, after string) bool {
	before = before[strings.LastIndexByte(strings.TrimRight(before, " \r\n"), '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	leadUp := splitWords(before)
	if len(leadUp) > 0 && slices.Contains(wordsForIDs, leadUp[len(leadUp)-1]) || strings.HasSuffix(before, "/") {
		return false
	}
	if (hexadecimal | dash).hasAll(value) {
		// Hashes and ids look the same, so only what is plainly called a secret counts.
		return strings.ContainsAny(value, "abcdefABCDEF") && isCalledSecret(leadUp)
	}
	return looksRandom(value) && (hasHint(leadUp) || hasHint(splitWords(after)))
}

var wordsForIDs = []string{
	"id", "uuid", "sha", "sha1", "sha256", "sha512", "hash", "commit", "digest", "checksum", "integrity", "fingerprint",
	"session", "public",
}

func hasHint(words []string) bool {
	return !slices.Contains(words, "public") && slices.ContainsFunc(words, func(word string) bool {
		return word == "key" || word == "auth" || word == "bearer" || word == "authorization" || IsSecretName(word)
	})
}

// isCalledSecret reports whether the words end as "the API key is" and "set the token to" do.
func isCalledSecret(words []string) bool {
	for len(words) > 0 && slices.Contains([]string{"is", "was", "to", "now", "value", "be"}, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return IsSecretName(strings.Join(words, "_"))
}

// idPrefixes start the random ids of the agents' own calls and messages.
var idPrefixes = []string{"toolu_", "srvtoolu_", "msg_", "req_", "resp_", "call_", "chatcmpl-", "sha256-", "sha512-"}

// looksRandom tells a generated value from a long identifier, a path, a date or a name with a hash in it.
func looksRandom(value string) bool {
	if len(value) < minRandomBytes || !base64Like.hasAll(value) ||
		slices.ContainsFunc(idPrefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) }) {
		return false
	}
	var beyondHex, separators int
	for i := range len(value) {
		switch {
		case !alphanumeric.has(value[i]):
			separators++
		case !hexadecimal.has(value[i]):
			beyondHex++
		}
	}
	mixed := strings.ContainsAny(value, digits) || value != strings.ToLower(value) && value != strings.ToUpper(value)
	return mixed && 4*beyondHex >= len(value) && 7*separators <= len(value) && wordShare(value) < 0.4
}

// wordShare returns how much of s lies in runs of letters that could be words.
func wordShare(s string) float64 {
	inWords := 0
	for at := 0; at < len(s); {
		run := leading(s[at:], lower)
		shortest := 3
		if run == "" {
			run, shortest = leading(s[at:], upper), 5
		}
		vowels := 0
		for _, letter := range strings.ToLower(run) {
			if strings.ContainsRune("aeiouy", letter) {
				vowels++
			}
		}
		if len(run) >= shortest && 4*vowels >= len(run) {
			inWords += len(run)
		}
		at += max(1, len(run))
	}
	return float64(inWords) / float64(len(s))
}
