package toolcall

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxLineBytes is how much of a shell line is read. What is longer is a file in a here-document.
const maxLineBytes = 64 << 10

// simpleCommand is one command of a shell line. In its words, whatever the shell would expand is "$".
type simpleCommand struct {
	settings []string // the names of the variables that it sets
	words    []string
	// suspect marks words that may never have been meant as a command, such as what follows the & in PASSWORD=a&b.
	suspect bool
	cover   Cover
}

// Cover says how far a shell line keeps a command's failure from being seen.
type Cover uint8

// The covers, from none to the thickest.
const (
	Open   Cover = iota
	Piped        // another command reads its output, and gives the exit status
	Hidden       // its errors are thrown away, or it may fail or be skipped, as on either side of ||
)

// split returns the commands of a line. It takes a real parser to be sure that a word
// is a program, and not part of a message or a password.
func split(line string, powerShell bool) []simpleCommand {
	line = line[:min(len(line), maxLineBytes)]
	if powerShell {
		return splitLoosely(line)
	}
	if isPlain(line) {
		return []simpleCommand{{words: strings.Fields(line)}}
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(line), "")
	if err == nil {
		return commandsIn(file, line)
	}
	// The line was cut off, or is for another shell. Only its first word is certain to be no argument.
	commands := splitLoosely(line)
	for i := range commands {
		commands[i].suspect = i > 0 || strings.Contains(line, "=")
	}
	return commands
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// isPlain reports whether a line is one program with arguments, in which the shell has nothing to interpret.
func isPlain(line string) bool {
	isSpecial := func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune(" -_./:,+", r) }
	first := firstWord(line)
	return first != "" && !syntax.IsKeyword(first) && first != "export" && !strings.ContainsFunc(line, isSpecial)
}

func commandsIn(file *syntax.File, line string) (commands []simpleCommand) {
	type span struct {
		node  syntax.Node
		cover Cover
	}
	var covered []span
	syntax.Walk(file, func(node syntax.Node) (descend bool) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background || node.Negated || slices.ContainsFunc(node.Redirs, discardsErrors) {
				covered = append(covered, span{node, Hidden})
			}
		case *syntax.IfClause, *syntax.WhileClause, *syntax.FuncDecl, *syntax.CaseClause:
			covered = append(covered, span{node, Hidden})
		case *syntax.CmdSubst:
			covered = append(covered, span{node, Piped})
		case *syntax.BinaryCmd:
			if node.Op == syntax.OrStmt {
				covered = append(covered, span{node, Hidden})
			} else if node.Op != syntax.AndStmt {
				covered = append(covered, span{node.X, Piped})
			}
		case *syntax.DeclClause:
			commands = append(commands, simpleCommand{settings: namesOf(node.Args)})
			return false
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				return true // NAME=$(command)
			}
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word.Parts)
			}
			start := node.Pos().Offset()
			command := simpleCommand{settings: namesOf(node.Assigns), words: words, suspect: continuesWord(line[:start])}
			for _, around := range covered {
				if around.cover > command.cover && around.node.End().Offset() > start {
					command.cover = around.cover
				}
			}
			commands = append(commands, command)
			return false
		}
		return true
	})
	return commands
}

func discardsErrors(redirect *syntax.Redirect) bool {
	takesErrors := redirect.N != nil && redirect.N.Value == "2" || redirect.Op == syntax.RdrAll
	return takesErrors && redirect.Word.Lit() != "1" || redirect.Word.Lit() == "/dev/null" && redirect.Op == syntax.RdrOut
}

// continuesWord reports whether what follows a text would look like part of its last word, to whoever
// forgot that a character of that word means something to the shell.
func continuesWord(before string) bool {
	word := strings.TrimRight(before, "&;|(`$")
	return word != before && word != "" && !strings.ContainsAny(word[len(word)-1:], " \t\n=")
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
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "HOME" && part.Exp == nil && len(texts) == 0 {
				texts = append(texts, "~")
			} else {
				texts = append(texts, "$")
			}
		default:
			texts = append(texts, "$")
		}
	}
	return strings.Join(texts, "")
}

// splitLoosely reads PowerShell and cmd, for which there is no parser. It stops where
// a here-string begins, so that no line of a file's content is taken for a command.
func splitLoosely(line string) (commands []simpleCommand) {
	for _, opening := range []string{"<<", "@'", `@"`} {
		line, _, _ = strings.Cut(line, opening)
	}
	cover := Open
	if strings.Contains(line, "||") || strings.Contains(line, "2>$null") || strings.Contains(line, "SilentlyContinue") {
		cover = Hidden
	}
	var next simpleCommand
	var word strings.Builder
	var quote, last rune
	for at, r := range line + "\n" {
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
				next.words = append(next.words, word.String())
			}
			word.Reset()
			if endsCommand && len(next.words) > 0 {
				if next.cover = cover; r == '|' {
					next.cover = max(cover, Piped)
				}
				commands = append(commands, withSetting(next))
				next = simpleCommand{}
			}
		default:
			if len(next.words) == 0 && word.Len() == 0 {
				next.suspect = continuesWord(line[:at])
			}
			word.WriteRune(r)
		}
	}
	return commands
}

// withSetting turns PowerShell's `$env:NAME = value` into a setting.
func withSetting(c simpleCommand) simpleCommand {
	setting, found := strings.CutPrefix(c.words[0], "$env:")
	if !found {
		return c
	}
	name, _, _ := strings.Cut(setting, "=")
	return simpleCommand{settings: []string{name}}
}
