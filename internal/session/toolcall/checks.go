package toolcall

import (
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// blame returns the command that made a call fail: the one that speaks in the error, or else the one the call was for.
func (r *reading) blame() int {
	main, named := heaviest(r.Commands, r.Class), -1
	for line := range lines(r.output, classEndBytes) {
		speaker := speakerOf(line)
		at := slices.IndexFunc(r.Commands, func(c Command) bool { return c.Program == speaker })
		if at >= 0 && speaker != "" {
			named = at
		}
	}
	kind := commandAt(r.Commands, main).Kind
	switch {
	case kind != "" && kind != records.KindCommit && showsFailedCheck(r.output):
	case named >= 0 && r.Commands[named].Program != r.Commands[main].Program:
		return named
	case named < 0 && kind == records.KindCommit:
		r.StoppedByCommitHook = commitHookMarks.In(r.output)
	}
	return main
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
	return programOf(first)
}

var commitHookMarks = phrasesOf("pre-commit|husky|lint-staged|lefthook|- hook id:|Running tasks for staged files")

// HidesFailure reports whether a shell call that ended well ran a test, a linter or a build that failed.
// After `| tail` or `; echo`, only the output shows that. output is not called for most calls.
func (c Call) HidesFailure(output func() string) bool {
	if c.Op != Shell || !strings.ContainsAny(c.Command, "|;\n") || !checkHints.In(c.Command) {
		return false
	}
	return showsFailedCheck(output()) && isHiddenCheck(c.parse())
}

func hidesFailure(commands []written, output string) bool {
	return output != "" && isHiddenCheck(commands) && showsFailedCheck(output)
}

// isHiddenCheck reports whether there is a check whose exit status another command replaces.
func isHiddenCheck(commands []written) bool {
	return len(commands) > 1 && slices.ContainsFunc(commands, written.isCheck)
}

// checkHints is a quick look for what isCheck would find.
var checkHints = phrasesOf("test|lint|build|check|verify|vet|fmt|tsc|make|ninja|ruff|mypy|pyright|flake8|" +
	"clippy|biome|prettier|black|isort|jest|mocha|bats|rspec|phpunit|rubocop|tox|nox|pre-commit|compile")

func (c written) isCheck() bool {
	switch {
	case c.Kind == records.KindTest, c.Kind == records.KindLint, c.Program == "make", c.Program == "ninja":
		return true
	case buildTools[c.Program], text.OneOf(c.Program, "docker", "cmake", "vite", "next"):
		return slices.ContainsFunc(c.words[1:min(len(c.words), 1+maxTargetAt)], func(target string) bool {
			return text.OneOf(targetStem(target), "build", "--build", "check", "verify", "compile")
		})
	case len(c.words) < 2, c.Purpose() <= Look, text.OneOf(c.Program, "git", "gh", "man", "rm", "mkdir"):
		return false
	}
	// A wrapper that is not known, such as `doppler run -- npm test`, has the check further on.
	rest := c.words[max(slices.Index(c.words, "--"), 0)+1:]
	return len(rest) > 1 && buildTools[programOf(rest[0])] && commandOf(rest).isCheck()
}

// failureMarks are what checks print only when they fail. A test's own log can say "error" and pass.
var failureMarks = phrasesOf("--- FAIL|\nFAIL\t|\nFAIL\n|\nFAIL | FAIL  |\nFAILED |(fail) |" +
	"test result: FAILED|BUILD FAILED|" +
	"BUILD FAILURE|Build FAILED|Build failed|Failed to compile|could not compile|\nerror[E|: error TS|- error TS|" +
	"\" exited with code|ERROR task failed|ERROR  run failed|npm ERR!|npm error |ELIFECYCLE|ERR_PNPM_|: *** |" +
	"errors were emitted|Code style issues found|would be reformatted|\nnot ok |ERROR collecting|" +
	"command not found|unrecognized subcommand|No module named|does not contain main module|go.mod file not found")

var countedWords = phrasesOf(" fail| error| issue")

func showsFailedCheck(output string) bool {
	output = strings.ReplaceAll(text.Plain(ends(output, classEndBytes)), "\r", "")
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
		if !isCount || !text.OneOf(noun, "fail", "failed", "failing", "failure", "error", "issue", "error(s") {
			continue
		}
		// A number in a sentence, as in "task 3 failed", is no count.
		if i == 1 || text.OneOf(words[i-2], "Found", "Tests", "Files", "problems", "problem") || endsClause(words[i-2]) {
			return true
		}
	}
	return false
}

func endsClause(word string) bool { return strings.ContainsAny(word[len(word)-1:], ",;:.=]|") }
