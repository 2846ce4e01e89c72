package mistake

import (
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxLineBytes is how much of a shell call is parsed. What is longer is a file in a here-document.
const maxLineBytes = 64 << 10

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// split returns the words of each command in a line, NAME=value settings included.
// Whatever the shell would expand is "$".
func split(line string, powerShell bool) [][]string {
	line = line[:min(len(line), maxLineBytes)]
	if powerShell {
		return splitLoosely(line)
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(line), "")
	if err != nil {
		return splitLoosely(line)
	}
	var commands [][]string
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DeclClause:
			commands = append(commands, settingsOf(node.Args))
			return false
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				return true // NAME=$(command)
			}
			words := settingsOf(node.Assigns)
			for _, word := range node.Args {
				words = append(words, literal(word.Parts))
			}
			commands = append(commands, words)
			return false
		}
		return true
	})
	return commands
}

func settingsOf(assigns []*syntax.Assign) (words []string) {
	for _, assign := range assigns {
		if assign.Name != nil {
			words = append(words, assign.Name.Value+"=")
		}
	}
	return words
}

func literal(parts []syntax.WordPart) string {
	word := ""
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word += part.Value
		case *syntax.SglQuoted:
			word += part.Value
		case *syntax.DblQuoted:
			word += literal(part.Parts)
		default:
			word += "$"
		}
	}
	return word
}

// splitLoosely reads PowerShell and cmd, for which there is no parser. It stops where
// a here-string begins, so that no line of a file's content is taken for a command.
func splitLoosely(line string) (commands [][]string) {
	for _, opening := range []string{"<<", "@'", `@"`} {
		line, _, _ = strings.Cut(line, opening)
	}
	var words []string
	var word strings.Builder
	var quote, last rune
	for _, r := range line + "\n" {
		endsCommand := strings.ContainsRune(";|\n{}()", r) || r == '&' && last != '>'
		last = r
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		case endsCommand || r == ' ' || r == '\t' || r == '\r':
			if word.Len() > 0 && !strings.Contains(word.String(), ">") {
				words = append(words, word.String())
			}
			word.Reset()
			if endsCommand && len(words) > 0 {
				commands = append(commands, withSetting(words))
				words = nil
			}
		default:
			word.WriteRune(r)
		}
	}
	return commands
}

// withSetting turns PowerShell's `$env:NAME = value` into the word NAME=.
func withSetting(words []string) []string {
	setting, found := strings.CutPrefix(words[0], "$env:")
	if !found {
		return words
	}
	name, _, _ := strings.Cut(setting, "=")
	return []string{name + "="}
}
