package redact

import (
	"regexp"
	"slices"
	"sync"

	"hubsync/internal/base/text"
)

// A shape is a secret that can be told by its looks. Regular expressions are
// slow, so one runs only on text that holds one of its clues.
type shape struct {
	clues   []string
	pattern func() *regexp.Regexp
}

func newShape(pattern string, clues ...string) shape {
	return shape{clues, text.Pattern(pattern)}
}

const proseKey = "last_assistant_message"

var shapes = []shape{
	// A preview often cuts a key short, so the end marker is optional.
	newShape(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`+
		`(?:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[rn])*(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\"]*)*`+
		`(?:(?:\s|\\[rn])*(?:[ \t]*(?:\r?\n|(?:\\r)?\\n)?[ \t]*[A-Za-z0-9+/=]+)+)?)`, "PRIVATE KEY"),
	newShape(`(?:[A-Za-z0-9+/=]+(?:\s|\\n)*)+-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`, "PRIVATE KEY"),
	newShape(`://[^\s/:@"]*:(?P<secret>[^\s/"]+)@`, "://"),
	// A password with a bare slash is no valid URL, but people write it. A port followed by a path is not one.
	newShape(`://[^\s/:@"]+:(?P<secret>[0-9]*[^\s/"@0-9][^\s"@]*)@`, "://"),
	// A user name that is long and random is a token.
	newShape(`https?://(?P<secret>[A-Za-z0-9]{32,})@`, "://"),
	newShape(`\b(?:curl|wget)\s(?:[^\n]*?\s)??(?:-[uU][ \t]*|--(?:proxy-)?user[ \t=]+)\\?["']?`+
		`[^\s:"']*:(?P<secret>[^\s"'$\\/][^\s"'\\]*)`, "curl", "wget"),
	newShape(`(?i:authorization)\\?["'\]]*\s*[:=,]\s*\\?["']?(?i:bearer|basic|token|apikey)\s+(?P<secret>[\w.~+/=-]+)`,
		"authorization"),
	newShape(`(?i:cookie)\\?["']?\s*:\s*\\?["']?(?P<secret>[\w.-]+=[^\r\n"'\\]+)`, "cookie"),
	newShape(`[Bb]earer\s+(?P<secret>[\w.~+/=-]{20,})`, "bearer"),
	newShape(`[?&](?:sig|X-Amz-Signature)=(?P<secret>[\w%+/=-]{20,})`, "sig=", "Signature="),

	// Programs that take a password after a short flag.
	passwordFlag(`mysql(?:dump|admin)?|mariadb`, `-p`, "mysql", "mariadb"),
	passwordFlag(`sshpass`, `-p[ \t]*`, "sshpass"),
	passwordFlag(`(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?`, `-p[ \t]+`, " login", "mongo"),
	passwordFlag(`redis-cli`, `-a[ \t]+`, "redis-cli"),
	passwordFlag(`sqlcmd|(?:un)?zip`, `-P[ \t]+`, "sqlcmd", "zip ", `zip"`),
	passwordFlag(`openssl`, `-pass(?:in|out)?[ \t]+pass:`, "openssl"),
	passwordFlag(`ldap[a-z]+`, `-w[ \t]+`, "ldap"),
	passwordFlag(`keytool|jarsigner`, `-(?:src|dest)?(?:store|key)pass[ \t]+`, "storepass", "keypass"),
	passwordFlag(`gh secret set`, `(?:-b|--body)[ \t=]+`, "secret set"),
	passwordFlag(`smbclient`, `-U[ \t]*[^\s%]+%`, "smbclient"),
	passwordFlag(`htpasswd`, `-[a-zA-Z]*b[a-zA-Z]* [^\s-]\S* \S+ `, "htpasswd"),
	passwordFlag(`(?:git|npm|pnpm|yarn|pip|poetry) config`, `\S+[.:_](?i:password|(?:auth)?token|secret) `, " config "),
	newShape(`\becho[ \t]+(?:-n[ \t]+)?`+argument+`\\?["']?[ \t]*\|[^\n|]*--(?:password-stdin|with-token)`,
		"--password-stdin", "--with-token"),
	newShape(`ConvertTo-SecureString[ \t]+(?:-String[ \t]+)?`+argument, "ConvertTo-SecureString"),
	newShape(`(?i:identified by|(?:with|encrypted|login) password|user \w+ password)[ \t]+'(?P<secret>[^'\n]+)'`,
		"by '", "password '"),
	newShape(`\bmachine\s+\S+\s+login\s+\S+\s+password\s+(?P<secret>[^\s"\\]+)`, "login "), // .netrc

	// Calls that take a password, such as setPassword("…") and auth=("me", "…").
	newShape(`\b(?:set|with|Set|With)_?(?i:password|secret|api_?key|(?:access|auth)_?token)\(`+literal,
		"password(", "secret(", "key(", "token("),
	newShape(`(?:\bauth ?= ?|BasicAuth)\([^,()\n]+, ?`+literal, "auth=(", "auth = (", "BasicAuth("),

	// Where a record is too damaged to find the end of the prose, the rest of its line goes.
	newShape(proseKey+`\\*"+\s*:\s*\\*"+(?P<secret>[^\r\n]+)`, proseKey),

	// Tokens that a prefix alone does not tell.
	newShape(`(?P<secret>eyJ[\w-]{8,}\.eyJ[\w-]{4,}(?:\.[\w-]*)?)`, ".eyJ"), // JSON web token
	newShape(`(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|`+
		`webhook\.office\.com/webhookb2)/(?P<secret>[\w/@-]{16,})`, "hooks.slack.com", "/webhook"),
	newShape(`[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}`, ".atlasv1."), // Terraform
	newShape(`[\w~.]{3}\dQ~[\w~.-]{31,34}`, "Q~"),                  // Microsoft Entra
	newShape(`(?:\b|bot)(?P<secret>\d{8,10}:AA[\w-]{30,})`, ":AA"), // Telegram
	newShape(`\b[0-9a-f]{32}-us\d{1,2}\b`, "-us"),                  // Mailchimp
}

const (
	// literal is what a pair of quotes holds, unless it is a variable.
	literal = `(?:\\?'(?P<secret>[^'\n$\\][^'\n\\]*)|\\?"(?P<secret>[^"\n$\\][^"\n\\]*))`
	// argument is a literal or a word on a command line, unless it is a variable or the next flag.
	argument = `(?:` + literal + `|(?P<secret>[^\s"'$<\\-][^\s"'\\]*))`
)

func passwordFlag(programs, flag string, clues ...string) shape {
	return newShape(`\b(?:`+programs+`)\s(?:[^\n|;&]*?\s)??`+flag+argument, clues...)
}

var shapeClues = sync.OnceValue(func() *clues {
	all := &clues{}
	for i, sh := range shapes {
		all.add(i, sh.clues...)
	}
	return all
})

func findShapes(s string) []span {
	var spans []span
	var tried []int
	for _, found := range shapeClues().in(s) {
		if !slices.Contains(tried, found.owner) {
			tried = append(tried, found.owner)
			spans = append(spans, matches(shapes[found.owner].pattern(), s)...)
		}
	}
	return spans
}
