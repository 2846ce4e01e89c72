package knowledge

import (
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// reference is one thing that a claim says is there.
type reference struct {
	dir    string // where a command runs, after any cd
	path   string
	target string // of make; path is then empty
}

func (r reference) String() string {
	switch {
	case r.target == "":
		return path.Join(r.dir, r.path)
	case r.dir != "":
		return "make -C " + r.dir + " " + r.target
	}
	return "make " + r.target
}

var (
	// A claim may well say that something is gone, or must never be made.
	absentAfter = text.Pattern(
		`(?i)^\s+((was|were|has been|have been) (removed|deleted|renamed|moved|replaced|retired)|no longer exists)`)
	absentBefore = text.Pattern(
		`(?i)((never|not|n't) (create|add|commit)|formerly|renamed from|moved from|e\.g\.,?)\s+$`)
	interpreterPattern = text.Pattern(
		`^((ba|z|da|pw)?sh|powershell|python[\d.]*|pytest|bats|node|ruby|perl|source|\.|uv|poetry|go|run|test|env|sudo)$`)
	placeholderPattern = text.Pattern(`[<>{}\[\]()$%*?…|=,@]|\.\.\.|(?i:path/to/|\byour[-_]|\b(foo|xxx+)\b)|` +
		`(^|[^A-Za-z])(N+|X+|YYYY(MMDD)?|DATE|NAME|ID|HOST|HOSTNAME|MACHINE|` +
		`REPO|USER|PROJECT|SLUG|TARGET|DIR|FILE|PATH)([^A-Za-z]|$)`)
	// What may follow a file's name: a line, a test or an anchor.
	positionPattern = text.Pattern(`(:\d[\d:-]*|::.*|#.*|(\.\w+):\w+)$`)
)

// references returns what the code spans of a claim name.
func references(claim string) []reference {
	var found []reference
	parts := strings.Split(strings.ReplaceAll(claim, "``", "`"), "`")
	for i := 1; i+1 < len(parts); i += 2 {
		if !absentBefore().MatchString(parts[i-1]) && !absentAfter().MatchString(parts[i+1]) {
			found = append(found, spanReferences(strings.TrimSpace(parts[i]))...)
		}
	}
	return found
}

func spanReferences(span string) []reference {
	span = files.Slashed(strings.TrimPrefix(span, "$ "))
	if isPathWithSpaces(span) {
		return []reference{{path: span}}
	}
	words, err := shellquote.Split(strings.ReplaceAll(span, ";", " ; "))
	if err != nil {
		return nil
	}
	var found []reference
	for dir := ""; len(words) > 0; {
		end := slices.IndexFunc(words, func(word string) bool {
			return slices.Contains([]string{"&&", "||", "|", ";"}, word)
		})
		if end < 0 {
			end = len(words)
		}
		if command := words[:end]; len(command) == 2 && command[0] == "cd" {
			dir = enter(dir, command[1])
		} else {
			found = append(found, commandReferences(dir, command)...)
		}
		words = words[min(end+1, len(words)):]
	}
	return found
}

// isPathWithSpaces tells "docs/Field Notes.md" from "bin/tide notes.md" as far as the text can.
func isPathWithSpaces(span string) bool {
	first, rest, spaced := strings.Cut(span, " ")
	isCommand := strings.HasPrefix(first, "./") || strings.HasPrefix(first, "scripts/") ||
		strings.Contains(first, "bin/") || strings.Contains(span, " -")
	return spaced && !isCommand && strings.Contains(first, "/") && path.Ext(first) == "" && path.Ext(rest) != ""
}

func enter(dir, next string) string {
	if isRooted(next) {
		return next
	}
	return path.Join(dir, next)
}

// commandReferences returns the script or make targets that a command needs.
// Its other arguments are passed over: they may be files that it creates.
func commandReferences(dir string, words []string) []reference {
	for i, word := range words {
		switch {
		case word == "make":
			return makeReferences(dir, words[i+1:])
		case word == "-c" || word == "-e" || strings.HasPrefix(word, "#"):
			return nil
		case len(words) > 1 &&
			(interpreterPattern().MatchString(word) || strings.HasPrefix(word, "-") || strings.Contains(word, "=")):
		default:
			return []reference{{dir: dir, path: positionPattern().ReplaceAllString(word, "$2")}}
		}
	}
	return nil
}

func makeReferences(dir string, args []string) []reference {
	var found []reference
	for i := 0; i < len(args) && !strings.ContainsAny(args[i], "#>"); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			dir = enter(dir, args[i])
		case strings.HasPrefix(arg, "-f"), strings.HasPrefix(arg, "--file"),
			strings.HasPrefix(arg, "-C"), strings.HasPrefix(arg, "--directory"):
			return nil
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789") != "":
			found = append(found, reference{target: arg})
		}
	}
	for i := range found {
		found[i].dir = dir
	}
	return found
}

// isRooted matches /srv, ~/notes, C:/hub, host:dir and URLs.
func isRooted(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || strings.Contains(name, ":")
}
