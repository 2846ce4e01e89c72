package rule

import (
	"strings"

	"hubsync/internal/base/text"
)

// Markdown escapes plain text. A name in backticks stays code, unless it holds what could be markup elsewhere.
func Markdown(plain string) string {
	return escapedCode().ReplaceAllStringFunc(text.Markdown(plain),
		func(code string) string { return strings.ReplaceAll(code, `\`, "") })
}

var escapedCode = text.Pattern(`\\\x60(?:[^\\]|\\[*&~_])+\\\x60`)
