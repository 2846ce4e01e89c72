package toolcall

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Symbol returns the function that an edit touched, or "". replaced is the
// edit's old text, and original the whole file before it, or "" if unknown.
func Symbol(replaced, original string) string {
	for line := range strings.Lines(replaced) {
		if name := definedOn(line); name != "" {
			return name
		}
	}
	at := strings.Index(original, replaced)
	if replaced == "" || at < 0 {
		return ""
	}
	// Walk out through ever less indented lines, from the edit's first one.
	at += len(replaced) - len(strings.TrimLeft(replaced, " \t\r\n"))
	first, _, _ := strings.Cut(original[at:], "\n")
	for end, depth := at+len(first), len(original); end > 0 && depth > 0; {
		start := strings.LastIndexByte(original[:end], '\n') + 1
		line := original[start:end]
		code := strings.TrimLeft(line, " \t\r")
		// A line that opens with a bracket ends a signature that began further up.
		if indent := len(line) - len(code); code != "" && code[0] != ')' && indent < depth {
			if name := definedOn(line); name != "" {
				return name
			}
			depth = indent
		}
		end = start - 1
	}
	return ""
}

// definedOn returns the function that a line of Python, Go, JavaScript, Rust, Ruby, Perl or shell opens.
func definedOn(line string) string {
	for rest := strings.TrimSpace(line); ; {
		word, after, _ := strings.Cut(rest, " ")
		switch word {
		case "async", "export", "default", "pub", "pub(crate)", "public", "private", "static":
			rest = after
			continue
		case "def", "func", "function", "fn", "sub":
			if word == "func" && strings.HasPrefix(after, "(") {
				_, after, _ = strings.Cut(after, ") ")
			}
			name := after[:len(after)-len(strings.TrimLeftFunc(after, isIdentifierRune))]
			next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after[len(name):], " ") + "(")
			if strings.ContainsRune("([<{", next) {
				return plainName(name)
			}
		default:
			if name, isShell := strings.CutSuffix(word, "()"); isShell && after == "{" {
				return plainName(name)
			}
		}
		return ""
	}
}

func isIdentifierRune(r rune) bool { return r == '_' || isWordRune(r) }

// SkillName returns the name of a loaded skill or typed command, without its slash or arguments.
func SkillName(typed string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(typed, " /"), " ")
	return plainName(name)
}

const maxPlainNameBytes = 128

// plainName returns name if it looks like one, and "" if it could be prose or data.
func plainName(name string) string {
	if len(name) > maxPlainNameBytes ||
		strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("_-.:+/", r) }) {
		return ""
	}
	return name
}

// Folded is the form in which keywords are looked for.
// It makes "Wall thickness" and "wall-thickness" equal wall_thickness.
func Folded(s string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' {
			return '_'
		}
		return unicode.ToLower(r)
	}, s)
}
