// Package shellwords splits the line of a shell call into its commands, and those into words. It takes
// a real parser to be sure that a word is a program, and not part of a message or a password.
package shellwords

import (
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLineBytes is how much of a line is read. What is longer is a file in a here-document.
const MaxLineBytes = 64 << 10

// Command is one simple command. In its words, whatever the shell would expand is "$".
type Command struct {
	Settings []string // the names of the variables that it sets
	Words    []string
}

// splitter remembers its last line, since one call is looked at several times in a row and parsing is slow.
type splitter struct {
	parser   *syntax.Parser
	line     string
	commands []Command
	parsed   bool
}

var splitters = sync.Pool{New: func() any { return &splitter{parser: syntax.NewParser(), parsed: true} }}

// Split returns the commands of a POSIX shell's line, which the caller must not change.
// It reports false for anything else, such as PowerShell or a line that was cut off.
func Split(line string) (commands []Command, parsed bool) {
	line = line[:min(len(line), MaxLineBytes)]
	if isPlain(line) {
		return []Command{{Words: strings.Fields(line)}}, true
	}
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	if line != s.line {
		file, err := s.parser.Parse(strings.NewReader(line), "")
		s.line, s.commands, s.parsed = line, nil, err == nil
		if s.parsed {
			syntax.Walk(file, s.visit)
		}
	}
	return s.commands, s.parsed
}

// isPlain reports whether a line is one program with arguments, in which the shell has nothing to interpret.
func isPlain(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	isSpecial := func(r rune) bool {
		isWord := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !isWord && !strings.ContainsRune(" -_./:,+", r)
	}
	return first != "" && !syntax.IsKeyword(first) && first != "export" && !strings.ContainsFunc(line, isSpecial)
}

func (s *splitter) visit(node syntax.Node) (descend bool) {
	switch node := node.(type) {
	case *syntax.DeclClause:
		s.commands = append(s.commands, Command{Settings: namesOf(node.Args)})
		return false
	case *syntax.CallExpr:
		if len(node.Args) == 0 {
			return true // NAME=$(command)
		}
		words := make([]string, len(node.Args))
		for i, word := range node.Args {
			words[i] = literal(word.Parts)
		}
		s.commands = append(s.commands, Command{namesOf(node.Assigns), words})
		return false
	}
	return true
}

func namesOf(assigns []*syntax.Assign) (names []string) {
	for _, assign := range assigns {
		if assign.Name != nil {
			names = append(names, assign.Name.Value)
		}
	}
	return names
}

func literal(parts []syntax.WordPart) string {
	texts := make([]string, 0, 4)
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			texts = append(texts, part.Value)
		case *syntax.SglQuoted:
			texts = append(texts, part.Value)
		case *syntax.DblQuoted:
			texts = append(texts, literal(part.Parts))
		default:
			texts = append(texts, "$")
		}
	}
	return strings.Join(texts, "")
}
