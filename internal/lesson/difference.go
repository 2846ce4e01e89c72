package lesson

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// This file compares a command that worked with the one that failed.

// soon is within how many calls a retry follows, with a look at the help or a makefile in between.
const soon = 2

// difference reports whether c does the job of the failed command, and what it does otherwise.
func (f *failure) difference(c toolcall.Command) (fix Fix, same bool) {
	m, was := f.Seen.Mistake, f.Was
	switch {
	case was.Program == "" || c.Program == "" || c.Flags == "--help" || c.Flags == "--version" || c.Flags == "-h":
		return Fix{}, false
	case m.Kind == toolcall.NoFolder:
		return f.folderDifference(c)
	case (m.Kind == toolcall.NoProgram || m.Kind == toolcall.Stub) && was.Head == m.Name && !m.IsRepeatedBy(c):
		return programDifference(was, c)
	case m.Kind == toolcall.NoBranch:
		return Fix{Instead, c.Branch}, c.Branch != "" && c.Branch != m.Name
	case m.Kind == toolcall.NoSubcommand, m.Kind == toolcall.NoTask, m.Kind == toolcall.BadWord && m.Name[0] != '-':
		if !m.IsRepeatedBy(c) {
			return f.subcommandDifference(c)
		}
	case c.Program != was.Program && c.Word == was.Program && m.Kind == toolcall.NoSetting && c.Sub == "":
		// A wrapper of the project's own, such as ./with-env.sh.
		return Fix{Through, join(c.Front, firstWord(c.Spelled))}, c.Purpose() > toolcall.Look
	case m.Kind == toolcall.Unforeseen && c.Program != was.Program:
		// The same subcommand and arguments for another tool, as with pnpm for npm.
		return Fix{Instead, whole(c)}, c.Sub != "" && c.Sub == was.Sub && c.Args == was.Args && c.Purpose() == was.Purpose()
	case m.Kind == "projects-classic":
		return Fix{Instead, "gh api"}, c.Shape() == "gh api" && (c.HasFlag("-X") || c.HasFlag("--method"))
	case m.Kind == toolcall.NoModule && c.Program == m.Name && c.Front != was.Front:
		return Fix{Through, c.Front}, c.Front != ""
	}
	// In the wrong folder every subcommand fails, and a refused flag may be the one that sets the mode.
	sameJob := m.Kind == toolcall.WrongFolder || m.Kind == toolcall.NoTask ||
		c.Sub == was.Sub && (c.Purpose() == was.Purpose() || m.Kind == toolcall.NoFlag)
	if c.Program != was.Program || !sameJob {
		return Fix{}, false
	}
	fix = f.sameProgramDifference(c)
	// Another test's passing says nothing about this one.
	return fix, c.Args == was.Args || !f.isVague() && (fix.Way != "" || len(f.Steps) > 0) ||
		fix.Way == Adding && c.Word == was.Word || m.Kind == toolcall.BadWord && c.Word == was.Word
}

func (f *failure) sameProgramDifference(c toolcall.Command) Fix {
	m, was := f.Seen.Mistake, f.Was
	flags, settings := added(was.Flags, c.Flags), added(was.Settings, c.Settings)
	isRefused := m.Kind == toolcall.NoFlag || m.Kind == toolcall.BadWord && m.Name[0] == '-'
	switch {
	case m.Kind == toolcall.NoField:
		return otherField(m.Name, was, c)
	case isRefused && !c.HasFlag(m.Name):
		// Another flag takes its place only in an otherwise equal call.
		isEqual := c.Args == was.Args ||
			f.Age <= soon && c.Word == was.Word && len(flags) == 1 && spelledFlag(c, flags[0]) != flags[0]
		if len(flags) == 1 && isEqual && len(added(c.Flags, was.Flags)) == 1 {
			if c.Args == was.Args {
				return Fix{Instead, flags[0]}
			}
			return Fix{Instead, spelledFlag(c, flags[0])}
		}
		if len(flags) > 0 || c.Args != was.Args && c.Word != was.Word {
			return Fix{}
		}
		return Fix{Without, m.Name}
	case f.Seen.Via != "":
		return Fix{} // Whatever got the flag through went round the user's hook.
	case m.Kind == toolcall.WrongFolder && c.Dir != was.Dir, m.Kind == toolcall.NoTask && c.Dir != was.Dir:
		return Fix{Inside, c.Dir}
	case c.Front != was.Front && c.Front != "":
		return Fix{Through, strings.TrimSuffix(c.Front, " "+was.Front)}
	case c.Head != was.Head && strings.Contains(c.Head, "/") && c.Dir == was.Dir && !f.isVague():
		return Fix{Instead, c.Head}
	case len(settings) > 0:
		return Fix{Setting, strings.Join(settings, " ")}
	case c.Dir != was.Dir && was.Dir != "" && teachings[m.Kind].ofFolder:
		return Fix{Inside, c.Dir}
	case len(flags) > 0 && (m.Kind == toolcall.Unforeseen || m.Kind == toolcall.BadWord):
		if len(added(c.Flags, was.Flags)) == 0 && len(flags) == 1 && strings.HasPrefix(flags[0], "--") {
			return Fix{Adding, spelledFlag(c, flags[0])}
		}
	}
	return Fix{}
}

// spelledFlag returns a flag of a command, with a place for its value if it has one.
func spelledFlag(c toolcall.Command, flag string) string {
	for _, form := range []string{flag + "=" + toolcall.AnyValue, flag + " " + toolcall.AnyValue} {
		if strings.Contains(c.Spelled, form) {
			return form
		}
	}
	return flag
}

// added returns the words that after has and before lacks.
func added(before, after string) []string {
	had := strings.Fields(before)
	return slices.DeleteFunc(strings.Fields(after), func(word string) bool { return slices.Contains(had, word) })
}

func otherField(refused string, was, c toolcall.Command) Fix {
	fields := strings.Fields(c.Fields)
	if len(fields) == 0 || slices.Contains(fields, refused) {
		return Fix{}
	}
	if at := slices.IndexFunc(fields, func(field string) bool { return strings.Contains(field, refused) }); at >= 0 {
		return Fix{Instead, fields[at]}
	}
	if fresh := added(was.Fields, c.Fields); len(fresh) == 1 {
		return Fix{Instead, fresh[0]}
	}
	return Fix{Without, refused}
}

// isAkin reports whether one name holds the other, as python3 does python.
func isAkin(a, b string) bool {
	a, b = toolcall.Folded(strings.ReplaceAll(a, ":", "_")), toolcall.Folded(strings.ReplaceAll(b, ":", "_"))
	return len(a) > 1 && len(b) > 1 && (strings.Contains(a, b) || strings.Contains(b, a))
}

// subcommandDifference reports whether c does what a missing subcommand or script was to do, and is not just the next.
func (f *failure) subcommandDifference(c toolcall.Command) (Fix, bool) {
	m, was := f.Seen.Mistake, f.Was
	switch {
	case c.Dir != was.Dir:
		return Fix{}, false
	case m.Kind == toolcall.BadWord:
		// Nothing says that this word is a subcommand, so only the error can vouch for the one that takes its place.
		word := cmp.Or(c.Sub, c.Word)
		isOffered := slices.Contains(strings.Fields(f.Hint), word) || isAkin(word, m.Name)
		return Fix{Instead, withWord(c)}, c.Program == was.Program && isOffered && word != "help"
	case m.Kind == toolcall.NoSubcommand && c.Head == m.Name:
		return Fix{Without, m.Program}, true
	case c.Program == was.Program+"-"+m.Name:
		return Fix{Instead, c.Program}, true
	case c.Program == was.Program && c.Word != "" && (was.Word == m.Name || c.Shape() == m.Program):
		// The error has shown that this word is a subcommand.
		return Fix{Instead, withWord(c)}, !text.OneOf(c.Word, "help", "list", "version") &&
			(isAkin(c.Word, m.Name) || c.Flags == was.Flags)
	}
	last := c.Sub[strings.LastIndex(c.Sub, " ")+1:]
	isSibling := m.Kind != toolcall.NoTask && c.Program != "git" && strings.HasPrefix(c.Shape(), m.Program+" ")
	if c.Purpose() <= toolcall.Look {
		return Fix{Instead, c.Typed()}, isSibling && text.OneOf(m.Name, "show", "view", "list", "ls", "get", "info", "status")
	}
	isOtherCheck := c.Purpose() == toolcall.Check && was.Purpose() == toolcall.Check && c.Program == was.Program &&
		(job(c) == "" || job(was) == "") && !strings.HasSuffix(c.Spelled, ">")
	// With names that say nothing, only the error's offer or an immediate retry shows which was meant.
	isMeant := m.Kind == toolcall.NoTask && c.Program == was.Program && !text.OneOf(last, "", "run", "add") &&
		was.Purpose() != toolcall.Check &&
		(slices.Contains(strings.Fields(f.Hint), last) || c.Purpose() == toolcall.Act && f.Age <= soon && !f.Changed)
	isAlike := isMeant || isAkin(last, m.Name) && c.Formats() == was.Formats() || c.Program == m.Name || isOtherCheck ||
		c.Purpose() > toolcall.Act && job(c) != "" && job(c) == job(was)
	return Fix{Instead, whole(c)}, isAlike || isSibling && c.Flags == was.Flags && c.Purpose() == was.Purpose()
}

// job tells apart the things that a project's scripts do, as far as their names say. It may be "".
func job(c toolcall.Command) string {
	switch shape := c.Shape(); {
	case c.Formats():
		return "format"
	case strings.Contains(shape, "type") || text.OneOf(c.Program, "tsc", "mypy", "pyright") || c.Sub == "tsc":
		return "types"
	case c.Purpose() == toolcall.Build:
		return "build"
	case c.Purpose() == toolcall.Prepare:
		return shape
	}
	return string(c.Kind)
}

func (f *failure) folderDifference(c toolcall.Command) (Fix, bool) {
	name := f.Seen.Mistake.Name
	switch {
	case f.Next != c.Shape():
		return Fix{}, false
	case c.Dir == f.Was.Dir:
		return Fix{Without, "cd"}, strings.HasSuffix("/"+c.Dir, "/"+name)
	}
	return Fix{Inside, c.Dir}, path.Base(c.Dir) == path.Base(name)
}

// programDifference looks for what stood in for a missing program.
func programDifference(was, c toolcall.Command) (Fix, bool) {
	missing := was.Head
	head := strings.TrimSuffix(path.Base(c.Head), ".exe")
	spaced := strings.Replace(missing, "-", " ", 1)
	switch {
	case head == missing:
		return Fix{Instead, c.Head}, true
	case spaced != missing && strings.HasPrefix(c.Shape(), spaced):
		return Fix{Instead, spaced}, true
	case c.Program == "uv" && strings.HasPrefix(c.Sub, "pip") && isAkin(missing, "pip"):
		return Fix{Through, "uv"}, true
	case c.Front != "" && (c.Program == missing || strings.HasSuffix(c.Launcher, " "+missing+" -m")):
		front, _, _ := strings.Cut(c.Front, " "+missing+" -m")
		return Fix{Through, front}, true
	case toolcall.IsInterpreter(missing) && toolcall.IsInterpreter(head):
		return Fix{Instead, c.Head}, isAkin(head, missing)
	case was.Program != missing && c.Shape() == was.Shape():
		// The missing program only started another, as timeout does.
		if c.Head == c.Program || c.Launcher == was.Launcher && c.Head == firstWord(c.Launcher) {
			return Fix{Without, missing}, true
		}
		return Fix{Instead, cmp.Or(c.Front, c.Head)}, true
	case c.Purpose() == toolcall.Scaffold || (c.Purpose() > toolcall.Look) != (was.Purpose() > toolcall.Look):
		return Fix{}, false
	}
	sameWords := c.Args == was.Args && c.Args != 0 && (c.Sub != "" || c.Flags == was.Flags)
	isLike := isAkin(head, missing) && c.Flags == was.Flags && c.Sub == was.Sub
	return Fix{Instead, cmp.Or(join(c.Front, firstWord(c.Spelled)), c.Head)}, sameWords || isLike
}
