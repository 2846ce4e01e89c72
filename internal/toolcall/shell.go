package toolcall

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/records"
	"hubsync/internal/shellwords"
	"hubsync/internal/text"
)

// run is one simple command of a shell call.
type run struct {
	program string
	script  bool // program is the path of a script
	kind    records.StepKind
}

// runsOf lists what a shell call runs.
func runsOf(at hubpath.Place, command string) (runs []run) {
	for _, words := range simpleCommands(command) {
		next := runOf(words)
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
	const lookups = "ls cat head tail less grep egrep rg find fd tree wc diff cmp stat file test [ which type pwd " +
		"sed awk sort uniq cut tr date du df ps dir Get-ChildItem Get-Content Select-String Select-Object"
	return text.Among(program, lookups)
}

// weight ranks a command by how likely it is to be what its call was for.
func (r run) weight(errorClass string) int {
	isStyle := errorClass == unusedCode || errorClass == formatting
	switch {
	case r.program == "":
		return 0
	// When `pytest && git commit` fails, the commit is the part that did not happen.
	case r.kind == records.KindCommit && errorClass == "", r.kind == records.KindLint && isStyle:
		return 7
	case r.kind == records.KindTest:
		return 6
	case r.kind == records.KindLint:
		return 5
	case r.kind == records.KindCommit:
		return 4
	case r.script:
		return 3
	case text.Among(r.program, "cd pushd popd export set source . echo printf true sleep mkdir rm touch Set-Location"):
		return 1
	}
	return 2
}

// simpleCommands returns the words of each command.
func simpleCommands(line string) (words [][]string) {
	commands, parsed := shellwords.Split(line)
	if !parsed {
		return [][]string{openingWords(line)}
	}
	for _, command := range commands {
		words = append(words, command.Words)
	}
	return words
}

// openingWords is for a line that cannot be parsed. Only these are certain to be no argument's.
func openingWords(line string) []string {
	line = line[:min(len(line), shellwords.MaxLineBytes)]
	words := strings.Fields(line[:strings.IndexAny(line+"\n", "\n\"'`$(;&|<>")])
	setting := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "=") })
	if setting < 0 {
		return words
	}
	return words[:setting]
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
		case text.Among(name, "sudo env time nice nohup exec command npx uvx bunx"):
			words = args
		case name == "timeout" && len(args) > 1 && !strings.HasPrefix(args[0], "-"),
			text.Among(name, "uv poetry pipenv pdm hatch bundle") && len(args) > 1 && text.Among(args[0], "run exec"),
			name == "pnpm" && len(args) > 1 && args[0] == "exec",
			isInterpreter(name) && len(args) > 1 && args[0] == "-m":
			words = args[1:]
		case isInterpreter(name) || text.Among(name, "source ."):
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
		case strings.Contains(word, "="), text.Among(word, "-y --yes --no-project --quiet --frozen --"):
		case strings.HasPrefix(word, "-"):
			return nil
		default:
			return words[i:]
		}
	}
	return nil
}

func interpreted(interpreter string, args []string) run {
	first := slices.IndexFunc(args, func(arg string) bool { return !text.Among(arg, "-u -x -eu -B -File -NoProfile") })
	if first >= 0 && IsScript(args[first]) && !strings.HasSuffix(args[first], "/activate") {
		return run{program: args[first], script: true, kind: scriptKind(programName(args[first]))}
	}
	return run{program: interpreter}
}

func isInterpreter(name string) bool {
	return text.Among(strings.TrimRight(name, "0123456789."),
		"bash sh zsh python py node deno ruby perl php pwsh powershell tsx Rscript")
}

// IsScript reports whether a step's Run is a script, as opposed to an installed program.
func IsScript(word string) bool {
	word = hubpath.Slashed(word)
	if strings.HasPrefix(word, "-") || strings.ContainsAny(word, "$=;&|<>()'\"\n") || strings.Contains(word, "://") {
		return false
	}
	const extensions = ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd .r"
	return text.Among(strings.ToLower(path.Ext(word)), extensions) || strings.Contains("/"+word, "/scripts/")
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
	case text.Among(program, "pytest py.test unittest tox nox jest vitest mocha bats rspec phpunit ctest gotestsum"):
		return records.KindTest
	case text.Among(program, "ruff flake8 pylint mypy pyright black isort eslint prettier biome tsc stylelint shellcheck "+
		"yamllint markdownlint hadolint golangci-lint staticcheck gofmt rubocop pre-commit lint-imports"):
		return records.KindLint
	case program == "git" && gitSubcommand(args) == "commit" && !slices.Contains(args, "--dry-run"):
		return records.KindCommit
	case text.Among(program, buildTools):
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
	case text.Among(first, "test tests nextest"):
		return records.KindTest
	case text.Among(first, "lint vet clippy fmt typecheck"):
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
