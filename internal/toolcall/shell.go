package toolcall

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
)

// maxCommandBytes is how much of a shell call is parsed. What is longer is a file in a here-document.
const maxCommandBytes = 64 << 10

// run is one simple command of a shell call.
type run struct {
	program string
	script  bool // program is the path of a script
	kind    records.StepKind
	words   []string
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// runsOf lists what a shell call runs. It takes a real parser to be sure
// that a word is a program and not part of a message or a password.
func runsOf(at hubpath.Place, command string) (runs []run) {
	for _, words := range simpleCommands(command) {
		next := runOf(words)
		next.words = words
		if next.script {
			next.program = at.Relative(next.program)
		}
		runs = append(runs, next)
	}
	return runs
}

// mainRun picks the command that a shell call was for. Of equals that is the first,
// unless the call failed: then the exit status is that of the last one that did work.
func mainRun(runs []run, errorClass string) (best run) {
	for _, next := range runs {
		lead := next.weight(errorClass) - best.weight(errorClass)
		if lead > 0 || lead == 0 && IsFailure(errorClass) && next.program != "" && !IsLookup(next.program) {
			best = next
		}
	}
	return best
}

// IsLookup reports whether a program only looks. When one fails, that is its answer.
func IsLookup(program string) bool {
	return among(program, "ls cat head tail less grep egrep rg find fd tree wc diff cmp stat file test [ which type pwd "+
		"sed awk sort uniq cut tr date du df ps dir Get-ChildItem Get-Content Select-String Select-Object")
}

func (r run) weight(errorClass string) int {
	switch {
	case r.program == "":
		return 0
	// When `pytest && git commit` fails, the commit is the part that did not happen.
	case r.kind == records.KindCommit && errorClass == "", r.kind == records.KindLint && isStyleClass(errorClass):
		return 7
	case r.kind == records.KindTest:
		return 6
	case r.kind == records.KindLint:
		return 5
	case r.kind == records.KindCommit:
		return 4
	case r.script:
		return 3
	case among(r.program, "cd pushd popd export set source . echo printf true sleep mkdir rm touch Set-Location"):
		return 1
	}
	return 2
}

// simpleCommands returns the words of each command. Whatever the shell would expand is "$".
func simpleCommands(command string) (commands [][]string) {
	command = command[:min(len(command), maxCommandBytes)]
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(command), "")
	if err != nil {
		// PowerShell, or a cut-off command. Only its opening words are certain to be no argument's.
		words := strings.Fields(command[:strings.IndexAny(command+"\n", "\n\"'`$(;&|<>")])
		if setting := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "=") }); setting >= 0 {
			words = words[:setting]
		}
		return [][]string{words}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if ok {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = literal(word.Parts)
			}
			commands = append(commands, words)
		}
		return !ok
	})
	return commands
}

func literal(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(part.Parts))
		default:
			word.WriteByte('$')
		}
	}
	return word.String()
}

// runOf looks through wrappers and interpreters to what a command really runs.
func runOf(words []string) run {
	var wrapper run
	for len(words) > 0 {
		name, args := programName(words[0]), words[1:]
		switch {
		case IsScript(words[0]):
			return run{program: words[0], script: true, kind: scriptKind(name)}
		case name == "":
			return wrapper
		case among(name, "sudo env time nice nohup exec command npx uvx bunx"):
			words = args
		case name == "timeout" && len(args) > 1 && !strings.HasPrefix(args[0], "-"),
			among(name, "uv poetry pipenv pdm hatch bundle") && len(args) > 1 && among(args[0], "run exec"),
			name == "pnpm" && len(args) > 1 && args[0] == "exec",
			isInterpreter(name) && len(args) > 1 && args[0] == "-m":
			words = args[1:]
		case isInterpreter(name) || among(name, "source ."):
			return interpreted(name, args)
		default:
			return run{program: name, kind: kindOf(name, args)}
		}
		wrapper = run{program: name}
		words = afterSettings(words)
	}
	return wrapper
}

// afterSettings skips a wrapper's NAME=value words and long options. It gives
// up at a short option, because the next word may be that option's value.
func afterSettings(words []string) []string {
	for i, word := range words {
		switch {
		case strings.Contains(word, "="), among(word, "-y --yes --no-project --quiet --frozen --"):
		case strings.HasPrefix(word, "-"):
			return nil
		default:
			return words[i:]
		}
	}
	return nil
}

func interpreted(interpreter string, args []string) run {
	first := slices.IndexFunc(args, func(arg string) bool { return !among(arg, "-u -x -eu -B -File -NoProfile") })
	if first >= 0 && IsScript(args[first]) && !strings.HasSuffix(args[first], "/activate") {
		return run{program: args[first], script: true, kind: scriptKind(programName(args[first]))}
	}
	return run{program: interpreter}
}

func isInterpreter(name string) bool {
	return among(strings.TrimRight(name, "0123456789."),
		"bash sh zsh python py node deno ruby perl php pwsh powershell tsx Rscript")
}

// IsScript reports whether a step's Run is a script, as opposed to an installed program.
func IsScript(word string) bool {
	word = hubpath.Slashed(word)
	if strings.HasPrefix(word, "-") || strings.ContainsAny(word, "$=;&|<>()'\"\n") || strings.Contains(word, "://") {
		return false
	}
	return among(strings.ToLower(path.Ext(word)), ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd .r") ||
		strings.Contains("/"+word, "/scripts/")
}

func programName(word string) string {
	return plainName(strings.TrimSuffix(word[strings.LastIndexAny(word, `/\`)+1:], ".exe"))
}

// buildTools take a target, such as test, within their first maxTargetAt arguments.
const (
	buildTools = "go cargo npm pnpm yarn bun make just task mvn mvnw gradle gradlew dotnet mix rake " +
		"mise turbo nx swift flutter composer playwright"
	maxTargetAt = 4
)

func kindOf(program string, args []string) records.StepKind {
	switch {
	case among(program, "pytest py.test unittest tox nox jest vitest mocha bats rspec phpunit ctest gotestsum"):
		return records.KindTest
	case among(program, "ruff flake8 pylint mypy pyright black isort eslint prettier biome tsc stylelint shellcheck "+
		"yamllint markdownlint hadolint golangci-lint staticcheck gofmt rubocop pre-commit lint-imports"):
		return records.KindLint
	case program == "git" && gitSubcommand(args) == "commit" && !slices.Contains(args, "--dry-run"):
		return records.KindCommit
	case among(program, buildTools):
		for _, arg := range args[:min(len(args), maxTargetAt)] {
			if kind := targetKind(arg); kind != "" {
				return kind
			}
		}
	}
	return ""
}

// targetKind reads a build tool's target, such as test:unit or lint-go.
func targetKind(target string) records.StepKind {
	switch first := firstWord(target); {
	case among(first, "test tests nextest"):
		return records.KindTest
	case among(first, "lint vet clippy fmt typecheck"):
		return records.KindLint
	}
	return ""
}

// scriptKind reads a script's name, such as run_tests.sh.
func scriptKind(name string) records.StepKind {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		if kind := targetKind(word); kind != "" {
			return kind
		}
	}
	return ""
}

func gitSubcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		if args[i] == "-C" || args[i] == "-c" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}

// among reports whether word is in a list that is separated by spaces.
// Unlike a map, such a list costs nothing at start-up.
func among(word, list string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for from := 0; ; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			return false
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
}
