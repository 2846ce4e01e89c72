package toolcall

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/phrases"
	"hubsync/internal/records"
	"hubsync/internal/text"
)

// blamed returns the command that an error's text holds responsible, or else main.
func blamed(runs []run, main run, errorText string) run {
	errorText = plainEnds(errorText)
	var named run
	for line := range strings.Lines(errorText) {
		if !strings.Contains(line, ": ") && !strings.Contains(line, " not ") {
			continue
		}
		line = strings.TrimSpace(line)
		if missing := missingProgram(line); missing != "" {
			return run{program: missing}
		}
		speaker := speakerOf(line)
		at := slices.IndexFunc(runs, func(r run) bool { return speaker != "" && path.Base(r.program) == speaker })
		if at >= 0 {
			named = runs[at]
		}
	}
	switch {
	case main.kind != "" && main.kind != records.KindCommit && showsFailedCheck(errorText):
		return main
	case named.program != "" && named.program != main.program:
		return named
	case named.program == "" && main.kind == records.KindCommit && commitHookMarks.In(errorText):
		return run{program: "pre-commit", kind: records.KindLint}
	}
	return main
}

// missingProgram returns the program that a line of bash, zsh, dash, cmd or PowerShell says is not installed.
func missingProgram(line string) string {
	if _, name, found := strings.Cut(line, "command not found: "); found {
		return programName(name)
	}
	if before, _, found := strings.Cut(line, "' is not recognized as"); found {
		return programName(before[strings.LastIndexByte(before, '\'')+1:])
	}
	before, found := strings.CutSuffix(line, ": command not found")
	if !found && strings.Contains(line, "sh: ") {
		before, found = strings.CutSuffix(line, ": not found")
	}
	if !found {
		return ""
	}
	return programName(before[strings.LastIndexByte(before, ' ')+1:])
}

// speakerOf returns the program that a line of an error would be from. Most put their name first.
func speakerOf(line string) string {
	first, rest, found := strings.Cut(line, ": ")
	switch {
	case !found:
		return ""
	case first == "fatal":
		return "git"
	case strings.EqualFold(first, "usage"):
		first, _, _ = strings.Cut(rest, " ")
	case strings.Contains(line, " cd: "), strings.Contains(first, ":cd:"), strings.HasPrefix(first, "cd:"):
		return "cd"
	}
	first, _, _ = strings.Cut(first, "[") // make[1]
	return programName(first)
}

var commitHookMarks = phrases.Of("pre-commit|husky|lint-staged|lefthook|- hook id:|Running tasks for staged files")

// HidesFailure reports whether a shell call that ended well ran a test, a linter or a build that failed.
// After `| tail` or `; echo`, only the output shows that. output is not called for most calls.
func (c Call) HidesFailure(output func() string) bool {
	if c.Op != Shell || !strings.ContainsAny(c.Command, "|;\n") || !checkHints.In(c.Command) {
		return false
	}
	return showsFailedCheck(plainEnds(output())) && slices.ContainsFunc(simpleCommands(c.Command), isCheck)
}

// checkHints is a quick look for what isCheck would find.
var checkHints = phrases.Of("test|lint|build|check|verify|vet|fmt|tsc|make|ninja|ruff|mypy|pyright|flake8|" +
	"clippy|biome|prettier|black|isort|jest|mocha|bats|rspec|phpunit|rubocop|tox|nox|pre-commit|compile")

func isCheck(words []string) bool {
	r := runOf(words)
	switch {
	case r.kind == records.KindTest, r.kind == records.KindLint, text.Among(r.program, "make ninja"):
		return true
	case text.Among(r.program, buildTools+" docker cmake vite next"):
		return slices.ContainsFunc(words[1:min(len(words), 1+maxTargetAt)], func(target string) bool {
			return text.Among(firstWord(target), "build --build check verify compile")
		})
	case len(words) < 2, IsLookup(r.program), text.Among(r.program, "echo printf git gh man cd rm mkdir"):
		return false
	}
	// A wrapper that is not known, such as `doppler run -- npm test`, has the check further on.
	rest := words[max(slices.Index(words, "--"), 0)+1:]
	return len(rest) > 1 && text.Among(programName(rest[0]), buildTools) && isCheck(rest)
}

// failureMarks are what checks print only when they fail. A test's own log can say "error" and pass.
var failureMarks = phrases.Of("--- FAIL|\nFAIL\t|\nFAIL\n|\nFAIL | FAIL  |\nFAILED |(fail) |" +
	"test result: FAILED|BUILD FAILED|" +
	"BUILD FAILURE|Build FAILED|Build failed|Failed to compile|could not compile|\nerror[E|: error TS|- error TS|" +
	"\" exited with code|ERROR task failed|ERROR  run failed|npm ERR!|npm error |ELIFECYCLE|ERR_PNPM_|: *** |" +
	"errors were emitted|Code style issues found|would be reformatted|\nnot ok |ERROR collecting|" +
	"command not found|unrecognized subcommand|No module named|does not contain main module|go.mod file not found")

var countedWords = phrases.Of(" fail| error| issue")

func showsFailedCheck(output string) bool {
	if failureMarks.In("\n" + output + "\n") {
		return true
	}
	underPackage := false
	for line := range strings.Lines(output) {
		// The Go compiler has no summary. It names a package, and then each place.
		if countsFailures(line) || underPackage && strings.Contains(line, ".go:") {
			return true
		}
		underPackage = strings.HasPrefix(line, "# ") && !strings.Contains(line[2:], ": ")
	}
	return false
}

// countsFailures finds a summary such as "2 failed, 7 passed" or "Found 3 errors."
func countsFailures(line string) bool {
	if !countedWords.In(line) {
		return false
	}
	words := strings.Fields(line)
	for i := 1; i < len(words); i++ {
		count := strings.TrimPrefix(words[i-1], "(")
		isCount := strings.Trim(count, "0123456789") == "" && strings.Trim(count, "0") != ""
		noun := strings.TrimRight(words[i], ".,;:()s")
		if !isCount || !text.Among(noun, "fail failed failing failure error issue error(s") {
			continue
		}
		// A number in a sentence, as in "task 3 failed", is no count.
		if i == 1 || text.Among(words[i-2], "Found Tests Files problems problem") || endsClause(words[i-2]) {
			return true
		}
	}
	return false
}

func endsClause(word string) bool { return strings.ContainsAny(word[len(word)-1:], ",;:.=]|") }

// WithoutColours drops the terminal's colour codes.
func WithoutColours(output string) string {
	if !strings.Contains(output, "\x1b[") {
		return output
	}
	parts := strings.Split(output, "\x1b[")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimPrefix(strings.TrimLeft(parts[i], "0123456789;"), "m")
	}
	return strings.Join(parts, "")
}

// plainEnds returns the ends of an output, without colours and carriage returns.
func plainEnds(output string) string {
	return strings.ReplaceAll(WithoutColours(ends(output)), "\r", "")
}

// firstWord returns test for a target such as test:unit or test-go.
func firstWord(target string) string {
	if strings.HasPrefix(target, "-") {
		return target
	}
	return target[:strings.IndexAny(target+":", ":-_")]
}
