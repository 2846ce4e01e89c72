package phase

import (
	"strings"

	"hubsync/internal/text"
)

// Markdown escapes plain text. A name in backticks stays code, unless it holds what could be markup elsewhere.
func Markdown(plain string) string {
	var out strings.Builder
	plain = text.Line(plain)
	copied := 0
	// text.Markdown would drop the spaces around a part, so each is escaped between two dots.
	escape := func(part string) string { return strings.TrimSuffix(text.Markdown("." + part + ".")[1:], ".") }
	for _, span := range codeSpan().FindAllStringIndex(plain, -1) {
		out.WriteString(escape(plain[copied:span[0]]) + plain[span[0]:span[1]])
		copied = span[1]
	}
	out.WriteString(escape(plain[copied:]))
	if strings.IndexAny(plain, "#-+=") == 0 {
		return `\` + out.String()
	}
	return out.String()
}

var codeSpan = text.Pattern("`[^`<>|\\[\\]\\\\]+`")
