package toolcall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/records"
)

// reading is a call whose output is being read.
type reading struct {
	Call
	commands []written
	output   string
	// ordinary is set once the error proves to be part of the work, such as a look for a file that may not be there.
	ordinary bool
	// secretLines may hold a piece of a secret, so none of them stands for an unforeseen mistake.
	secretLines []string
}

func (r *reading) failed() bool { return r.Outcome == Failed }

func (r *reading) endBytes() int {
	if r.failed() {
		return failedEndBytes
	}
	return passedEndBytes
}

// recognise returns the call with the first mistake that its output shows.
func (r *reading) recognise() Call {
	tried := 0
	output := lines(r.output, failedEndBytes)
	if !r.failed() {
		output = messages(r.output)
	}
	for line := range output {
		if !hasCue(line) {
			continue
		}
		if seen, found := r.readLine(line); found {
			return seen
		}
		tried++
		if tried == maxErrorLines {
			break
		}
	}
	if seen, found := r.unformatted(); found {
		return seen
	}
	if r.ordinary {
		return r.Call
	}
	return r.unforeseen()
}

func (r *reading) readLine(line string) (Call, bool) {
	lower := lowered(line)
	first := fixedWords.First(lower)
	for i := first; first >= 0 && i < len(kinds); i++ {
		for wording := range strings.SplitSeq(kinds[i].wordings, "|") {
			name, found := match(wording, line, lower)
			if !found || wording == "" {
				continue
			}
			seen := r.Call
			seen.Mistake.Kind = kinds[i].kind
			if r.isAbout(&seen, name, line) {
				return seen, true
			}
		}
	}
	return Call{}, false
}

func (r *reading) isAbout(seen *Call, name, line string) bool {
	if r.Command == "" {
		return r.aboutTool(seen, name, line)
	}
	return r.aboutShell(seen, name, line)
}

// aboutTool fills in the mistake of one of the agent's own tools, and reports whether it is one.
func (r *reading) aboutTool(seen *Call, name, line string) bool {
	switch seen.Mistake.Kind {
	case NoSkill, NoAgent:
		seen.Mistake.Name = cmp.Or(r.Skill, name)
		return IsName(seen.Mistake.Name)
	case NoTool:
		seen.Mistake.Name = r.Tool
		return IsName(r.Tool)
	case NoFile, LargeFile, IsFolder:
		seen.About = files.Place{Cwd: r.Dir}.Relative(r.Path)
		if _, suggested, found := strings.Cut(line, "Did you mean "); found {
			if base := path.Base(files.Slashed(strings.TrimSuffix(suggested, "?"))); IsName(base) {
				seen.Hint = base
			}
		}
		// An error that names another file is the tool's own trouble.
		return seen.About != "" && (name == "" || strings.HasSuffix(files.Slashed(name), path.Base(seen.About))) &&
			!strings.Contains(line, "spawn")
	}
	return false
}

const maxOfferBytes = 200

// aboutShell fills in the mistake of a shell call, and reports whether it is one. Wherever it can, it takes
// the name from the command and not from the error, which may be a line of a file that the command printed.
func (r *reading) aboutShell(seen *Call, name, line string) bool {
	if len(r.commands) == 0 {
		return false
	}
	seen.At = mainOf(r.commands)
	switch seen.Mistake.Kind {
	case NoSkill, NoAgent, NoTool, LargeFile, IsFolder:
		return false
	case NoProgram:
		return r.missingProgram(seen, name, line)
	case Stub:
		// The stub of the Microsoft Store calls itself Python, whichever name started it.
		found := r.find(seen, func(c written) bool { return name != "" && strings.HasPrefix(c.Head, strings.ToLower(name)) })
		seen.Mistake.Name = seen.Culprit().Head
		return found && IsName(seen.Mistake.Name)
	case NoFlag:
		return r.refusedFlag(seen, name, line)
	case NoSubcommand, NoTask, NoField:
		// What the error offers instead follows it.
		if _, rest, found := strings.Cut(r.output, line); found {
			seen.Hint = namesIn([]string{line, rest[:min(len(rest), maxOfferBytes)]})
		}
		return r.refusedWord(seen, name)
	case NoFolder:
		return r.lostBackslashes(seen, name) || r.missingFolder(seen, name)
	case NoFile, NotRunnable:
		return r.lostBackslashes(seen, name) || r.missingFile(seen, name)
	case BareGlob:
		return r.bareGlob(seen, name)
	case NoBranch:
		seen.Mistake.Name = mainBranchIn(name)
		return seen.Mistake.Name != "" && r.find(seen, func(c written) bool { return c.Branch == seen.Mistake.Name })
	case NoModule:
		return r.runsSomething() && r.endedIt(line) && r.missingModule(seen, name, line)
	case NoSetting:
		seen.Mistake.Name = name
		if !isSetting(name) || !strings.Contains(name, "_") {
			return false
		}
		r.ordinary = true
		return r.runsSomething() && r.endedIt(line)
	}
	return r.knownState(seen, line)
}

// find blames the first command that fits.
func (r *reading) find(seen *Call, fits func(written) bool) bool {
	at := slices.IndexFunc(r.commands, fits)
	if at >= 0 {
		seen.At = at
	}
	return at >= 0
}

// runsSomething is false for a call that only looks, and may have printed the error from a log or a source file.
func (r *reading) runsSomething() bool { return r.commands[mainOf(r.commands)].Purpose() > Look }

// knownState fills in a mistake that is about no name.
func (r *reading) knownState(seen *Call, line string) bool {
	seen.At = r.At
	if !r.failed() {
		seen.At = heaviest(r.Commands, OtherError)
	}
	kind := seen.Mistake.Kind
	blamed := kind.description().blames
	isNamed := func(c written) bool { return c.Program == blamed }
	isBlamed := blamed != "" && (isNamed(r.commands[seen.At]) || r.find(seen, isNamed))
	c := r.commands[seen.At]
	switch {
	case kind == "zsh-equals", kind == "read-only-variable", kind == "bad-substitution":
		return isFromShell(line)
	case kind == "cd-drive":
		return r.find(seen, func(c written) bool { return c.ChangesFolder() && slices.Contains(c.words, "/d") })
	case kind == NoEndpoint && !r.find(seen, func(c written) bool { return c.Shape() == "gh api" }),
		kind == Sandboxed && (c.Purpose() <= Look || fileChangers[c.Program] || c.Purpose() == Check),
		kind == WrongFolder && files.IsAbsolute(c.Dir) && c.Program == "git" && c.Dir != r.commands[0].Dir,
		!isBlamed && (blamed == "sed" || !r.failed() && !r.runsSomething()):
		r.ordinary = true
		return false
	case blamed == "":
		return true
	case slices.Contains([]Kind{Sandboxed, NoEndpoint, "projects-classic", "branch-in-worktree"}, kind):
		seen.Mistake.Program = r.commands[seen.At].Shape()
	case blamed == anyProgram:
		seen.Mistake.Program = c.Program
	default:
		seen.Mistake.Program = blamed
	}
	return seen.Mistake.Program != ""
}

// isFromShell reports whether a line of an error is the shell's own, about the line that it was given.
func isFromShell(line string) bool {
	speaker, _, _ := strings.Cut(line, ":")
	return text.OneOf(path.Base(speaker), "(eval)", "zsh", "bash", "sh")
}

// endedIt reports whether a line is why the call failed, and not just something that a program printed on its way.
func (r *reading) endedIt(line string) bool {
	lower := lowered(line)
	if mentions(line, "warn", "warning", "info", "notice", "skipping", "disabled") {
		return false
	}
	if strings.Contains(lower, "error") || mentions(line, "fatal", "panic", "exception", "unbound") {
		return true
	}
	output := slices.DeleteFunc(slices.Collect(lines(r.output, failedEndBytes)), isFrame)
	const lastLines = 3
	return r.failed() && !wasKilled.In(r.output) && slices.Contains(output[max(len(output)-lastLines, 0):], line)
}

var wasKilled = phrasesOf("code 124|code 130|code 137|code 143|Code: 124|timed out|Terminated")

// misformatted are how checks say that a formatter would change something.
var misformatted = phrasesOf("Formatter would have printed|Code style issues found|Would reformat|would reformat|" +
	"would be reformatted|Diff in |not properly formatted|is not `gofmt|is not `goimports|prettier/prettier|" +
	"Format issues found|exports are not sorted|Imports are incorrectly sorted|Fix whitespace formatting|" +
	"had format violations|are not formatted|is not formatted|not formatted correctly")

// unformatted returns the mistake of a check or a commit that failed on formatting.
func (r *reading) unformatted() (Call, bool) {
	seen := r.Call
	if !r.failed() || !misformatted.In(ends(r.output, failedEndBytes)) {
		return seen, false
	}
	found := r.find(&seen, func(c written) bool { return c.Kind == records.KindLint && !c.Formats() }) ||
		r.find(&seen, func(c written) bool { return c.Purpose() >= Build || c.Kind == records.KindCommit })
	seen.Mistake = Mistake{Kind: Unformatted, Program: seen.Culprit().Typed()}
	return seen, found && IsPhrase(seen.Mistake.Program)
}
