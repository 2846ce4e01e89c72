package toolcall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// Way is how a call that worked differed from the one that failed. Its text is stored.
type Way string

// The ways, each with what a Remedy's name then is.
const (
	Without Way = "without" // the program, flag or cd that was left out
	Instead Way = "instead" // the program, subcommand, flag, skill, branch or file that took its place
	Through Way = "through" // the launcher that was put in front
	Inside  Way = "inside"  // the folder where it ran
	First   Way = "first"   // the command that ran before it
	Setting Way = "setting" // the variable that was set
	Adding  Way = "adding"  // the flag that was added

	// Editing means that a file was changed, so the failure was part of the work. It is never advised.
	Editing Way = "editing"
)

// Remedy is what made a failed call work.
type Remedy struct {
	Way  Way    `json:"way"`
	Name string `json:"name,omitempty"`
}

// Attempt is a call that came after a failure.
type Attempt struct {
	Seen   Call
	Worked bool
	Edit   bool
	File   string // what it read or changed, relative to the project
	Skill  string
}

// Cure returns how the first later call that did the same job differed, or the zero Remedy.
// What was forced, or worked after something was destroyed, is no cure. Paths must be Within the project.
func Cure(failed Call, later []Attempt) Remedy {
	remedy := cure(failed, later)
	if remedy.Way != Editing && !remedy.IsValid() {
		return Remedy{}
	}
	return remedy
}

func cure(failed Call, later []Attempt) Remedy {
	m, culprit := failed.Mistake, failed.Culprit()
	var between []Command
	edited := false
	for _, attempt := range later {
		if attempt.Edit && attempt.File == m.Name {
			return Remedy{Way: Editing}
		}
		edited = edited || attempt.Edit
		if !attempt.Worked {
			continue
		}
		if name := otherName(m, attempt); name != "" {
			return Remedy{Instead, name}
		}
		for _, c := range attempt.Seen.Commands {
			remedy, same := difference(failed, c)
			if !same {
				between = append(between, c)
				continue
			}
			switch {
			case c.IsHarmful() && (!culprit.IsHarmful() || !isRewording(remedy)):
				return Remedy{}
			case remedy.Way != "":
				return remedy
			case edited:
				return Remedy{Way: Editing}
			}
			return cmp.Or(Preparation(between, failed.Commands), onlyAct(between))
		}
	}
	if m.Kind == NoFile && failed.Hint != "" && failed.Hint != path.Base(m.Name) {
		return Remedy{Instead, path.Join(path.Dir(m.Name), failed.Hint)}
	}
	return Remedy{}
}

// isRewording reports whether a remedy only changes how the same command is reached.
func isRewording(remedy Remedy) bool { return remedy.Way == Without || remedy.Way == Inside }

// otherName returns the file or skill of a like name that an attempt used instead.
func otherName(m Mistake, attempt Attempt) string {
	if m.Kind == NoSkill && attempt.Skill != m.Name && isAkin(attempt.Skill, m.Name) {
		return attempt.Skill
	}
	if m.Kind != NoFile {
		return ""
	}
	files := []string{attempt.File}
	for _, c := range attempt.Seen.Commands {
		files = append(files, c.File)
		if c.Path != "" && c.Dir != "" && path.Base(c.Path) == path.Base(m.Name) && c.Path != m.Name {
			files = append(files, path.Join(c.Dir, c.Path))
		}
	}
	stem := func(file string) string { return strings.ToLower(strings.TrimSuffix(file, path.Ext(file))) }
	for _, file := range files {
		if file != "" && file != m.Name && (stem(file) == stem(m.Name) || path.Base(file) == path.Base(m.Name)) {
			return file
		}
	}
	return ""
}

// isAkin reports whether one name holds the other, as python3 does python.
func isAkin(a, b string) bool {
	return len(a) > 1 && len(b) > 1 && (strings.Contains(a, b) || strings.Contains(b, a))
}

// difference reports whether c does the job of the failed command, and what it does otherwise.
func difference(failed Call, c Command) (remedy Remedy, same bool) {
	m, was := failed.Mistake, failed.Culprit()
	switch {
	case was.Program == "":
		return Remedy{}, false
	case m.Kind == NoFolder:
		return folderDifference(failed, c)
	case m.Kind == NoSubcommand && c.Program == m.Name:
		return Remedy{Without, m.Program}, true
	case m.Kind == NoSubcommand && c.Program == was.Program+"-"+m.Name:
		return Remedy{Instead, c.Program}, true
	case m.Kind == NoProgram && was.Program == m.Name && c.Program != m.Name:
		return programDifference(was, c)
	case m.Kind == NoBranch:
		return Remedy{Instead, c.Branch}, c.Branch != "" && c.Branch != m.Name
	case m.Kind == Unforeseen && c.Program != was.Program:
		// The same subcommand and arguments for another tool, as with pnpm for npm.
		return Remedy{Instead, c.Typed()}, c.Sub != "" && c.Args == was.Args && c.Purpose() == was.Purpose()
	case m.Kind == NoSubcommand || m.Kind == NoTask:
		if !hasWord(c.Sub, m.Name) && c.Args != was.Args {
			return Remedy{Instead, c.Typed()}, standsIn(m, was, c)
		}
		if c.Program != was.Program {
			return Remedy{Instead, c.Typed()}, true
		}
	}
	// In the wrong folder every subcommand fails, and a refused flag may be the one that sets the mode.
	sameJob := m.Kind == WrongFolder || m.Kind == NoTask ||
		c.Sub == was.Sub && (c.mode() == was.mode() || m.Kind == NoFlag)
	if c.Program != was.Program || !sameJob {
		return Remedy{}, false
	}
	return sameProgramDifference(m, was, c), c.Flags != "--version" && c.Flags != "--help"
}

// standsIn reports whether c does what a missing subcommand or script was to do, and is not just the next command.
func standsIn(m Mistake, was, c Command) bool {
	isSibling := m.Kind == NoSubcommand && c.Program != "git" && strings.HasPrefix(c.Shape(), m.Program+" ")
	switch {
	case c.Flags == "--help" || c.Typed() == was.Typed():
		return false
	case c.Purpose() <= Look:
		return isSibling && text.OneOf(m.Name, "show", "view", "list", "ls", "get", "info", "status")
	}
	return isSibling || strings.Contains(c.Shape(), m.Name) || c.Purpose() == was.Purpose() && c.Purpose() > Act
}

func folderDifference(failed Call, c Command) (Remedy, bool) {
	next := slices.IndexFunc(failed.Commands[failed.At:], func(c Command) bool { return c.Purpose() != Scaffold })
	if next < 0 || failed.Commands[failed.At+next].Shape() != c.Shape() {
		return Remedy{}, false
	}
	if name := failed.Mistake.Name; c.Dir != "" && !strings.HasSuffix("/"+c.Dir, "/"+name) && c.Dir != "." {
		return Remedy{Inside, c.Dir}, c.Dir != failed.Culprit().Dir
	}
	return Remedy{Without, "cd"}, c.Dir == failed.Culprit().Dir && c.Dir != "."
}

// programDifference looks for the program that stood in for a missing one.
func programDifference(was, c Command) (Remedy, bool) {
	if spaced := strings.Replace(was.Program, "-", " ", 1); spaced != was.Program && strings.HasPrefix(c.Shape(), spaced) {
		return Remedy{Instead, spaced}, true
	}
	if launcher := firstWord(c.Launcher); IsInterpreter(was.Program) && IsInterpreter(launcher) {
		return Remedy{Instead, launcher}, launcher != was.Program && isAkin(launcher, was.Program)
	}
	bothActOrLook := c.Purpose() != Scaffold && (c.Purpose() > Look) == (was.Purpose() > Look)
	alike := bothActOrLook && (isAkin(c.Program, was.Program) && c.Flags == was.Flags && c.Sub == was.Sub ||
		c.Args == was.Args && c.Args != 0)
	if c.Program == "uv" && strings.HasPrefix(c.Sub, "pip") && isAkin(was.Program, "pip") {
		return Remedy{Through, "uv"}, true
	}
	return Remedy{Instead, c.started()}, alike
}

func sameProgramDifference(m Mistake, was, c Command) Remedy {
	flag, setting := added(was.Flags, c.Flags), added(was.Settings, c.Settings)
	switch {
	case m.Kind == NoFlag && !hasWord(c.Flags, m.Name) && flag != "":
		return Remedy{Instead, flag}
	case m.Kind == NoFlag && !hasWord(c.Flags, m.Name):
		return Remedy{Without, m.Name}
	case c.Launcher != was.Launcher && m.Kind == NoProgram && firstWord(was.Launcher) == m.Name:
		return Remedy{Instead, strings.TrimSuffix(c.Launcher, " -m")}
	case c.Launcher != was.Launcher && c.Launcher != "":
		return Remedy{Through, c.Launcher}
	case c.Path != was.Path && c.Path != "" && c.Dir == was.Dir:
		return Remedy{Instead, c.Path}
	case setting != "":
		return Remedy{Setting, setting}
	case c.Dir != was.Dir && c.Dir != "" && was.Dir != "" && m.Kind != WrongRepo && !isMachineState(m.Kind):
		return Remedy{Inside, c.Dir}
	case strings.HasPrefix(flag, "--") && c.Args == was.Args && m.Kind == Unforeseen:
		return Remedy{Adding, flag}
	}
	return Remedy{}
}

// isMachineState reports whether a kind is the same in every folder.
func isMachineState(kind Kind) bool { return kind.OfMachine() && kind != NoProgram }

// added returns the one word that after has and before lacks, or "" if there are none or several.
func added(before, after string) string {
	words := slices.DeleteFunc(strings.Fields(after), func(word string) bool { return hasWord(before, word) })
	if len(words) != 1 {
		return ""
	}
	return words[0]
}

// Preparation returns the last of the commands in between that installs, builds or starts something.
func Preparation(between, failed []Command) Remedy {
	if slices.ContainsFunc(between, func(c Command) bool { return c.Purpose() > Look && c.IsHarmful() }) {
		return Remedy{}
	}
	for _, c := range slices.Backward(between) {
		ranBefore := slices.ContainsFunc(failed, func(other Command) bool { return other.Typed() == c.Typed() })
		if (c.Purpose() == Prepare || c.Purpose() == Build) && !ranBefore {
			return Remedy{First, c.Typed()}
		}
	}
	return Remedy{}
}

// onlyAct returns the one command in between that did anything, if there was just one and it was not git's.
func onlyAct(between []Command) Remedy {
	acts := slices.DeleteFunc(slices.Clone(between), func(c Command) bool { return c.Purpose() <= Look })
	if len(acts) != 1 {
		return Remedy{}
	}
	act := acts[0]
	needsArguments := act.Sub == "" && act.Args != 0
	if act.Purpose() != Act || act.IsHarmful() || needsArguments || fileChangers[act.Program] ||
		text.OneOf(act.Program, "git", "gh") {
		return Remedy{}
	}
	return Remedy{First, act.Typed()}
}

// Settles reports whether the remedy shows that a Doubtful error came from how the check was started.
func (r Remedy) Settles() bool {
	return r.IsValid() && (r.Way == Through || r.Way == Setting)
}

// IsValid holds for a remedy that may be published and told to a model, wherever it was read from.
func (r Remedy) IsValid() bool {
	switch r.Way {
	case Without:
		return IsPhrase(r.Name)
	case Inside:
		return IsPath(r.Name) && !files.IsAbsolute(r.Name)
	case Setting:
		return isSetting(r.Name) && !mentions(r.Name, harmful...) && !mentions(r.Name, noCures...)
	case Instead, Through, First, Adding:
		return IsPhrase(r.Name) && !files.IsAbsolute(r.Name) && !mentions(r.Name, harmful...)
	}
	return false
}
