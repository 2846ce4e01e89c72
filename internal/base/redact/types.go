package redact

import (
	"regexp"
	"sync"
)

// annotation matches the type after a name's colon in Rust, TypeScript, Python, Swift or Kotlin, up to what may follow
// one. Only well-known names count, because `password: Tiger` is as likely a password.
var annotation = sync.OnceValue(func() *regexp.Regexp {
	const (
		reference = `(?:&(?:'[a-z]+ )?(?:mut )?)?`
		plain     = `str|[Ss]tring|bytes|Bytes|bytearray|Buffer|Uint8Array|ByteArray|Data|SecretStr|SecretString|` +
			`int|number|bool|boolean|any|Any|[ui](?:8|16|32|64|size)|` +
			`(?:Private|Secret|Signing|Crypto|Cancellation)(?:Key|Token)`
		generic = `(?:Option|Optional|Vec|Box|Arc|Cow|Secret|Zeroizing|Union|Array|[Ll]ist)[<\[][\w&':;,|<>\[\] ]{1,80}[>\]]`
		slice   = `\[u8(?:; \w+)?\]`
		union   = `(?: \| (?:None|null|undefined|bytes|str|Buffer))*`
	)
	return regexp.MustCompile(`^( ` + reference + `(?:` + generic + `|` + slice + `|` + plain + `)(?:\?|\[\])?` + union +
		`)(?: ?=|[,;)](?:\s|$|[;:])|\s*(?:$|[\r\n])| [{}]| //| ->)`)
})

// typeLength returns how many bytes at the start of s are a type, or 0.
func typeLength(s string) int {
	const longest = 160
	if at := annotation().FindStringSubmatchIndex(s[:min(len(s), longest)]); at != nil {
		return at[3]
	}
	return 0
}
