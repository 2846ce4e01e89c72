package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A shape is a secret that can be told by its looks. Regular expressions are
// slow, so one runs only on text that holds one of its clues.
type shape struct {
	clues   []string
	pattern func() *regexp.Regexp
}

func newShape(pattern string, clues ...string) shape {
	return shape{clues, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// token matches a token that does not continue a longer word, as "sk-" does in "task-list".
func token(pattern string, clues ...string) shape {
	return newShape(`(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})(?P<secret>`+pattern+`)`, clues...)
}

const proseKey = "last_assistant_message"

var shapes = []shape{
	// A preview often cuts a key short, so the end marker is optional.
	newShape(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`+
		`(?:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[rn])*(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\"]*)*`+
		`(?:(?:\s|\\[rn])*(?:[ \t]*(?:\r?\n|(?:\\r)?\\n)?[ \t]*[A-Za-z0-9+/=]+)+)?)`, "PRIVATE KEY"),
	newShape(`(?:[A-Za-z0-9+/=]+(?:\s|\\n)*)+-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`, "PRIVATE KEY"),
	newShape(`://[^\s/:@"]*:(?P<secret>[^\s/"]+)@`, "@"),
	// A password with a bare slash is no valid URL, but people write it. A port followed by a path is not one.
	newShape(`://[^\s/:@"]+:(?P<secret>[0-9]*[^\s/"@0-9][^\s"@]*)@`, "@"),
	// A user name that is long and random is a token.
	newShape(`https?://(?P<secret>[A-Za-z0-9]{32,})@`, "@"),
	newShape(`--(?:password|passphrase|token|secret|api-key|client-secret)[ \t]+["']?(?P<secret>[^\s"'$<\\-][^\s"'\\]*)`,
		"--pass", "--token", "-secret", "--api-key"),
	newShape(`curl\b[^\n]*?\s(?:-u|--user)[ \t]+["']?[^\s:"']+:(?P<secret>[^\s"'$\\][^\s"'\\]*)`, "curl"),
	newShape(`(?i:authorization)\\?["']?\s*[:=]\s*\\?["']?(?i:bearer|basic|token)\s+(?P<secret>[\w.~+/=-]+)`,
		"uthorization", "UTHORIZATION"),
	newShape(`(?i:cookie)\\?["']?\s*:\s*\\?["']?(?P<secret>[\w.-]+=[^\r\n"'\\]+)`, "ookie", "OOKIE"),
	newShape(`<(?i:password|passphrase|secret|token|api_?key)>(?P<secret>[^<>\s$]+)</`, "</"),
	newShape(`\bmysql(?:dump|admin)?\s(?:[^\n|;&]*?\s)?-p(?P<secret>[^\s"'$\\-][^\s"'\\]*)`, "mysql"),
	newShape(`[Bb]earer\s+(?P<secret>[\w.~+/=-]{20,})`, "earer"),
	// Where a record is too damaged to find the end of the prose, the rest of its line goes.
	newShape(proseKey+`\\*"+\s*:\s*\\*"+(?P<secret>[^\r\n]+)`, proseKey),

	token(`sk-(?:ant|proj|svcacct|admin|or)-[\w-]{8,}|sk-[A-Za-z0-9]{20,}`, "sk-"), // Anthropic, OpenAI
	token(`[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9]{20,}`, "k_live_", "k_test_", "whsec_"),
	token(`gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
	token(`glpat-[\w-]{16,}`, "glpat-"),
	token(`(?:AKIA|ASIA)[A-Z0-9]{16,}`, "AKIA", "ASIA"),
	token(`AIza[\w-]{30,}|ya29\.[\w.-]{20,}`, "AIza", "ya29."),
	token(`(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}`, "xox", "xapp-"),
	newShape(`hooks\.slack\.com/services/(?P<secret>[\w/]{16,})`, "hooks.slack.com"),
	token(`(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,}`, "npm_", "hf_", "pypi-"),
	token(`SG\.[\w-]{16,}\.[\w-]{16,}`, "SG."),
	token(`AGE-SECRET-KEY-1[A-Z0-9]{20,}`, "AGE-SECRET-KEY-"),
	token(`eyJ[\w-]{8,}\.eyJ[\w-]{4,}(?:\.[\w-]*)?`, "eyJ"), // JSON web token
}

func (sh shape) hintedAt(s string) bool {
	return slices.ContainsFunc(sh.clues, func(clue string) bool { return strings.Contains(s, clue) })
}

// clueStarts has, for each of a clue's first bytes, a bit for every shape with such a clue.
// It rules most shapes out in one pass over the text.
var clueStarts = sync.OnceValue(func() *[3][256]uint64 {
	var starts [3][256]uint64
	for i, sh := range shapes {
		for _, clue := range sh.clues {
			for at := range starts {
				for b := range starts[at] {
					if at >= len(clue) || clue[at] == byte(b) {
						starts[at][b] |= bitOf(i)
					}
				}
			}
		}
	}
	return &starts
})

// bitOf lets shapes share a bit, which costs a needless look and never a missed secret.
func bitOf(shape int) uint64 { return 1 << (shape % 64) }

func findShapes(s string) []span {
	starts := clueStarts()
	var one, two, possible uint64
	for i := range len(s) {
		possible |= two & starts[2][s[i]]
		one, two = starts[0][s[i]], one&starts[1][s[i]]
	}
	possible |= one | two
	var spans []span
	for i, sh := range shapes {
		if possible&bitOf(i) != 0 && sh.hintedAt(s) {
			spans = append(spans, matches(sh.pattern(), s)...)
		}
	}
	return spans
}
