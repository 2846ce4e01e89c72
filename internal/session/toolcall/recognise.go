package toolcall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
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
	for line := range lines(r.output, r.endBytes()) {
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
	case NoFile, LargeFile:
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

// aboutShell fills in the mistake of a shell call, and reports whether it is one. Wherever it can, it takes
// the name from the command and not from the error, which may be a line of a file that the command printed.
func (r *reading) aboutShell(seen *Call, name, line string) bool {
	if len(r.commands) == 0 {
		return false
	}
	seen.At = mainOf(r.commands)
	switch seen.Mistake.Kind {
	case NoSkill, NoAgent, NoTool, LargeFile:
		return false
	case NoProgram:
		return r.missingProgram(seen, name, line)
	case NoFlag:
		return r.refusedFlag(seen, name, line)
	case NoSubcommand, NoTask, NoField:
		return r.refusedWord(seen, name)
	case NoFolder:
		return r.missingFolder(seen, name)
	case NoFile, NotRunnable:
		return r.missingFile(seen, name)
	case BareGlob:
		return r.bareGlob(seen, name)
	case NoBranch:
		seen.Mistake.Name = mainBranchIn(name)
		return seen.Mistake.Name != "" && r.find(seen, func(c written) bool { return c.Branch == seen.Mistake.Name })
	case NoModule:
		return r.runsSomething() && r.missingModule(seen, name, line)
	case NoSetting:
		seen.Mistake.Name = name
		return r.runsSomething() && isSetting(name) && strings.Contains(name, "_")
	}
	return r.knownState(seen)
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
func (r *reading) knownState(seen *Call) bool {
	seen.At = r.At
	if !r.failed() {
		seen.At = heaviest(r.Commands, OtherError)
	}
	blamed := ""
	switch seen.Mistake.Kind {
	case WrongRepo:
		blamed = "gh"
	case "signing", "no-identity", "no-upstream", "ignored-path", "commit-message":
		blamed = "git"
	case "bsd-sed":
		blamed = "sed"
	case "daemon-down":
		blamed = "docker"
	}
	isNamed := func(c written) bool { return c.Program == blamed }
	isBlamed := blamed != "" && (isNamed(r.commands[seen.At]) || r.find(seen, isNamed))
	if !isBlamed && (blamed == "sed" || !r.failed() && !r.runsSomething()) {
		return false
	}
	if strings.Contains(seen.Mistake.Kind.description().problem, "{program}") {
		seen.Mistake.Program = cmp.Or(blamed, r.commands[seen.At].Program)
		return seen.Mistake.Program != ""
	}
	return true
}
