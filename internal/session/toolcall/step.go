package toolcall

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// Reduce returns what a record may hold of a call that has ended. scripts lists
// every script of a shell call, whose step names one program at most.
func (c Call) Reduce(at files.Place) (step records.Step, scripts []string) {
	step = records.Step{Tool: plainName(c.Tool), Failed: c.Class}
	switch c.Op {
	case Shell:
		step.Run, step.Kind = c.ran(at)
		for _, command := range c.Commands {
			if command.Script != "" {
				scripts = append(scripts, at.Relative(command.Script))
			}
		}
	case Skill:
		step.Skill = SkillName(c.Skill)
	case Read, Edit:
		step.File = at.Relative(c.Path)
		if folder, name := path.Split(step.File); c.Op == Read && folder != "" && strings.EqualFold(name, "SKILL.md") {
			step.Skill = SkillName(path.Base(folder))
		}
	}
	return step, scripts
}

// ran returns the program or script that stands for a shell call.
func (c Call) ran(at files.Place) (program string, kind records.StepKind) {
	main := c.Culprit()
	switch failed := c.Outcome == Failed; {
	case failed && c.Mistake.Kind == NoProgram:
		return c.Mistake.Name, ""
	case c.StoppedByCommitHook:
		return "pre-commit", records.KindLint
	case !failed:
		main = commandAt(c.Commands, heaviest(c.Commands, c.Class))
	}
	if main.Script != "" {
		return at.Relative(main.Script), main.Kind
	}
	if main.Program == "" {
		return programOf(firstWord(main.Launcher)), ""
	}
	return main.Program, main.Kind
}

// heaviest picks the command that a shell call was for. Of equals that is the first,
// unless the call failed: then the exit status is that of the last one that did work.
func heaviest(commands []Command, class string) (best int) {
	for i, next := range commands {
		lead := next.weight(class) - commands[best].weight(class)
		if lead > 0 || lead == 0 && IsFailure(class) && next.Program != "" && !IsLookup(next.Program) {
			best = i
		}
	}
	return best
}

// weight ranks a command by how likely it is to be what its call was for.
func (c Command) weight(class string) int {
	isStyle := class == unusedCode || class == formatting
	switch {
	case c.Program == "" && c.Script == "":
		return 0
	// When `pytest && git commit` fails, the commit is the part that did not happen.
	case c.Kind == records.KindCommit && class == "", c.Kind == records.KindLint && isStyle:
		return 7
	case c.Kind == records.KindTest:
		return 6
	case c.Kind == records.KindLint:
		return 5
	case c.Kind == records.KindCommit:
		return 4
	case c.Script != "", IsFailure(class) && c.Purpose() >= Build:
		return 3
	case c.Purpose() == Scaffold, text.OneOf(c.Program, "source", "mkdir", "rm", "touch"):
		return 1
	}
	return 2
}

// IsLookup reports whether a program only looks. When one fails, that is its answer.
func IsLookup(program string) bool { return viewers[strings.ToLower(program)] }

var scriptExtensions = setOf(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd .r")

// IsScript reports whether a step's Run is a script, as opposed to an installed program.
func IsScript(word string) bool {
	word = files.Slashed(word)
	if strings.HasPrefix(word, "-") || strings.ContainsAny(word, "$=;&|<>()'\"\n") || strings.Contains(word, "://") {
		return false
	}
	return scriptExtensions[strings.ToLower(path.Ext(word))] || strings.Contains("/"+word, "/scripts/")
}

// maxTargetAt is how far into a build tool's arguments its target, such as test, may stand.
const maxTargetAt = 4

func kindOf(c Command, args []string) records.StepKind {
	switch {
	case c.Script != "":
		return scriptKind(path.Base(c.Script))
	case testRunners[c.Program]:
		return records.KindTest
	case linters[c.Program], formatters[c.Program]:
		return records.KindLint
	case c.Shape() == "git commit" && !slices.Contains(args, "--dry-run"):
		return records.KindCommit
	case buildTools[c.Program]:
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
	switch targetStem(target) {
	case "test", "tests", "nextest":
		return records.KindTest
	case "lint", "vet", "clippy", "fmt", "typecheck":
		return records.KindLint
	}
	return ""
}

// targetStem returns test for a target such as test:unit or test-go.
func targetStem(target string) string {
	if strings.HasPrefix(target, "-") {
		return target
	}
	return target[:strings.IndexAny(target+":", ":-_")]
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
