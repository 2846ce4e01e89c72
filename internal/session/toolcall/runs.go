package toolcall

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// This file finds a command anywhere in a shell line, for the rules that forbid one. A Call's Commands would not do:
// they keep only checked names, and leave out what runs inside an argument.

// maxNesting is far more shells and wrappers than anyone puts around a command.
const maxNesting = 16

// wrapper describes a program that runs the command which follows its own arguments.
type wrapper struct {
	valued   string // its flags that are followed by a value
	operands int    // the words between its flags and the command
	verbs    string // one of these comes first, if there are any
}

var wrappers = map[string]wrapper{
	"sudo": {valued: "-u -g -h -p -C -D -R -T -U --user --group"}, "doas": {valued: "-u -C"},
	"env": {valued: "-u -C --unset --chdir"}, "cross-env": {}, "command": {}, "builtin": {}, "exec": {valued: "-a"},
	"time": {valued: "-f -o"}, "nice": {valued: "-n"}, "ionice": {valued: "-c -n"}, "nohup": {}, "setsid": {},
	"stdbuf": {valued: "-i -o -e"}, "unbuffer": {}, "caffeinate": {valued: "-t -w"},
	"timeout": {valued: "-s -k --signal --kill-after", operands: 1}, "gtimeout": {valued: "-s -k", operands: 1},
	"flock": {valued: "-w -E", operands: 1}, "xargs": {valued: "-I -n -P -L -d -a -s -E"},
	"npx": {valued: "-p --package"}, "bunx": {valued: "-p --package"}, "pnpx": {}, "corepack": {},
	"uvx": {valued: "--from --with -p --python"}, "pipx": {verbs: "run", valued: "--spec"},
	"uv":     {verbs: "run", valued: "--with -p --python --project --directory --group --extra --package"},
	"poetry": {verbs: "run"}, "pipenv": {verbs: "run"}, "pdm": {verbs: "run"}, "hatch": {verbs: "run"},
	"pixi": {verbs: "run", valued: "-e"}, "rye": {verbs: "run"}, "conda": {verbs: "run", valued: "-n -p"},
	"bundle": {verbs: "exec"}, "npm": {verbs: "exec"}, "pnpm": {verbs: "exec dlx"}, "yarn": {verbs: "exec dlx"},
	"mise": {verbs: "exec x"}, "direnv": {verbs: "exec", operands: 1},
}

// globalFlags come with their value between a program and its subcommand.
const globalFlags = "-C -c -R -w --git-dir --work-tree --prefix --cwd --dir --directory --filter --project " +
	"--workspace --context --namespace -n --profile --repo"

// Runs reports whether any command of a shell call begins with some words, such as "npm install". It looks through
// wrappers such as sudo, nested shells and substitutions, and past a program's folder and its flags before a
// subcommand. It cannot see into scripts, aliases or variables.
func (c Call) Runs(words string) bool {
	sought := strings.Fields(words)
	return len(sought) > 0 && lineRuns(c.Command, sought, c.Tool == "PowerShell", 0)
}

func lineRuns(line string, sought []string, powerShell bool, depth int) (found bool) {
	if line == "" || depth > maxNesting {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if powerShell || err != nil {
		runs := func(c simpleCommand) bool { return commandRuns(c.words, sought, depth) }
		return slices.ContainsFunc(splitLoosely(line), runs)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok && !found {
			found = statementRuns(statement, sought, depth)
		}
		return !found
	})
	return found
}

func statementRuns(statement *syntax.Stmt, sought []string, depth int) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = unquoted(word.Parts)
	}
	// A shell without a script takes its commands from a here-document or a here-string.
	hasScript := slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	readsCommands := isShell(baseOf(words[0])) && !hasScript
	for _, redirect := range statement.Redirs {
		input := redirect.Hdoc
		if redirect.Op == syntax.WordHdoc {
			input = redirect.Word
		}
		if input != nil && readsCommands && lineRuns(unquoted(input.Parts), sought, false, depth+1) {
			return true
		}
	}
	return commandRuns(words, sought, depth)
}

// unescape undoes the backslashes that do not change a word's meaning to a rule, and keeps those of a Windows path.
var unescape = strings.NewReplacer(`\"`, `"`, `\ `, " ", "\\\n", "", `\$`, "$")

func unquoted(parts []syntax.WordPart) (word string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word += unescape.Replace(part.Value)
		case *syntax.SglQuoted:
			word += part.Value
		case *syntax.DblQuoted:
			word += unquoted(part.Parts)
		default:
			word += "$_"
		}
	}
	return word
}

func isShell(program string) bool {
	return text.OneOf(program, "sh", "bash", "zsh", "dash", "ksh", "fish", "su")
}

// baseOf returns a program's name without its folder, or the extension that it has on Windows.
func baseOf(word string) string {
	name := path.Base(files.Slashed(word))
	if text.OneOf(strings.ToLower(path.Ext(name)), ".exe", ".cmd", ".bat") {
		return strings.ToLower(strings.TrimSuffix(name, path.Ext(name)))
	}
	return name
}

func commandRuns(words, sought []string, depth int) bool {
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) == 0 || depth > maxNesting {
		return false
	}
	program, args := baseOf(words[0]), words[1:]
	if program == baseOf(sought[0]) && argumentsBegin(args, sought[1:]) {
		return true
	}
	after := func(isMark func(string) bool) []string {
		if at := slices.IndexFunc(args, isMark); at >= 0 {
			return args[at+1:]
		}
		return nil
	}
	switch {
	case isShell(program):
		script := after(func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
		})
		if script = afterFlags(script, "-o"); len(script) > 0 {
			return lineRuns(script[0], sought, false, depth+1)
		}
		return commandRuns(afterFlags(args, "-o"), sought, depth+1)
	case text.OneOf(program, "pwsh", "powershell", "cmd"):
		script := after(func(arg string) bool { return text.OneOf(strings.ToLower(arg), "-c", "-command", "/c", "//c") })
		return lineRuns(strings.Join(script, " "), sought, true, depth+1)
	case program == "eval", program == "watch":
		return lineRuns(strings.Join(afterFlags(args, "-n"), " "), sought, false, depth+1)
	case program == "find":
		return commandRuns(after(func(arg string) bool { return text.OneOf(arg, "-exec", "-execdir") }), sought, depth+1)
	case strings.HasPrefix(program, "python"), text.OneOf(program, "py", "node"):
		// What is left is a script, or the module after -m.
		return commandRuns(afterFlags(args, "-c -e -p -W -X"), sought, depth+1)
	case program == "command" && len(args) > 0 && text.OneOf(args[0], "-v", "-V"):
		return false // this only looks the program up
	}
	w, wraps := wrappers[program]
	return wraps && commandRuns(w.wrapped(args), sought, depth+1)
}

func (w wrapper) wrapped(args []string) []string {
	if w.verbs != "" {
		if args = afterFlags(args, globalFlags); len(args) == 0 || !slices.Contains(strings.Fields(w.verbs), args[0]) {
			return nil
		}
		args = args[1:]
	}
	args = afterFlags(args, w.valued)
	return args[min(w.operands, len(args)):]
}

func afterFlags(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if slices.Contains(strings.Fields(valued), args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func argumentsBegin(args, sought []string) bool {
	begins := func(args []string) bool { return len(args) >= len(sought) && slices.Equal(args[:len(sought)], sought) }
	return begins(args) || begins(afterFlags(args, globalFlags))
}
