package redact

// charset is a set of kinds of ASCII character. Redaction looks at every byte
// several times, and strings.TrimLeft would build its set anew at each call.
type charset uint16

const (
	digit charset = 1 << iota
	lower
	upper
	hexLetter
	underscore
	dash
	dot
	percent
	base64Marks

	hexadecimal  = digit | hexLetter
	capitals     = digit | upper
	alphanumeric = digit | lower | upper
	wordy        = alphanumeric | underscore | dash
	dotted       = wordy | dot
	base64Like   = wordy | base64Marks
)

const digits = "0123456789"

var kindOf = func() (kinds [256]charset) {
	for kind, characters := range map[charset]string{
		digit: digits, lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", hexLetter: "abcdefABCDEF",
		underscore: "_", dash: "-", dot: ".", percent: "%", base64Marks: "+/=",
	} {
		for _, character := range characters {
			kinds[character] |= kind
		}
	}
	return kinds
}()

func (c charset) has(b byte) bool { return kindOf[b]&c != 0 }

// hasAll reports whether s is made of the set alone.
func (c charset) hasAll(s string) bool { return len(leading(s, c)) == len(s) }

// leading returns the start of s that has only those characters.
func leading(s string, characters charset) string {
	for i := range len(s) {
		if !characters.has(s[i]) {
			return s[:i]
		}
	}
	return s
}
