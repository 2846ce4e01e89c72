package lesson

import (
	"cmp"
	"path"
	"strings"

	"hubsync/internal/session/toolcall"
)

// maxNamed is how many commands or missing things one sentence names.
const maxNamed = 3

// named returns the first few of some names, for a sentence.
func named(names []string, conjunction string) string {
	var marked []string
	for _, name := range names[:min(len(names), maxNamed)] {
		marked = append(marked, toolcall.Code(name))
	}
	if last := len(marked) - 1; last > 0 {
		return strings.Join(marked[:last], ", ") + " " + conjunction + " " + marked[last]
	}
	return strings.Join(marked, "")
}

func folderName(dir string) string {
	switch dir {
	case "":
		return "some folders"
	case ".":
		return "the top folder"
	}
	return toolcall.Code(dir + "/")
}

func (l Learned) teaching() teaching { return teachings[l.Mistakes[0].Kind] }

// each returns what the lesson's mistakes give, without repeats and without "".
func (l Learned) each(of func(toolcall.Mistake) string) (names []string) {
	for _, m := range l.Mistakes {
		if name := of(m); name != "" {
			names = with(names, name)
		}
	}
	return names
}

func (l Learned) fill(sentence string) string {
	first := l.Mistakes[0]
	return strings.NewReplacer(
		"{program}", named(l.each(func(m toolcall.Mistake) string { return m.Program }), "or"),
		"{name}", toolcall.Code(first.Name), "{bare}", first.Name,
		"{command}", cmp.Or(named(l.Commands, "or"), "A command"), "{folder}", folderName(l.Dir),
	).Replace(sentence)
}

// Text returns the lesson as a session is told it.
func (l Learned) Text() string {
	problem := l.Problem()
	if l.IsRunFirst() && strings.HasSuffix(problem, " has run") {
		return problem + ", so run that first."
	}
	return join(problem+".", l.Advice())
}

// Title is Problem for the first of the lesson's mistakes, short enough for a work item.
func (l Learned) Title() string {
	l.Mistakes, l.Commands = l.Mistakes[:1], l.Commands[:min(len(l.Commands), 1)]
	return l.Problem()
}

// Problem says what goes wrong and when, as a sentence without its full stop.
func (l Learned) Problem() string {
	first := l.Mistakes[0]
	switch {
	case l.Via != "":
		flags := l.each(func(m toolcall.Mistake) string { return m.Program + " " + m.Name })
		return named(flags, "or") + " fails, because " + toolcall.Code(l.Via) + " answers in its place and lacks that flag"
	case l.IsRunFirst() && !l.IsFormatting() && len(l.Commands) > 0:
		missing := l.each(func(m toolcall.Mistake) string {
			if m.Kind == toolcall.Unforeseen {
				return ""
			}
			return m.Name
		})
		if len(missing) == 0 {
			return l.fill("{command} can fail until ") + toolcall.Code(l.Fix.Name) + " has run"
		}
		return l.fill("{command} can fail for lack of ") + named(missing, "or")
	case first.Kind == toolcall.NoProgram && len(l.Commands) > 0:
		return l.fill("{command} can fail because it does not find the program {name}")
	case first.Kind == toolcall.NoProgram && len(l.Mistakes) > 1:
		programs := l.each(func(m toolcall.Mistake) string { return m.Name })
		return named(programs, "and") + " are not installed, or not on the PATH"
	case first.Kind == toolcall.Unforeseen && l.Fix.Way == Inside:
		return l.fill("{program} can fail in {folder}")
	case (first.Kind == toolcall.Unforeseen || first.Kind == toolcall.Unprepared) && l.Fix.Way != Instead:
		return l.fill("{program} can fail without ") + toolcall.Code(l.Fix.Name)
	}
	return l.fill(l.teaching().problem)
}

// Advice says what a session should do. It is "" for a lesson that only states a fact.
func (l Learned) Advice() string {
	name := toolcall.Code(l.Fix.Name)
	switch l.Fix.Way {
	case Without:
		return l.adviseWithout()
	case Instead:
		return l.adviseInstead()
	case Through:
		return "Run it through " + strings.Replace(name, "--with "+toolcall.AnyValue, "--with <package>", 1) + "."
	case Inside:
		if l.Mistakes[0].Kind == toolcall.NoFolder {
			return "Give `cd` the absolute path of " + folderName(l.Fix.Name) + "."
		}
		if l.Fix.Name != "." {
			return "Run it in the project's folder " + folderName(l.Fix.Name) + "."
		}
		return "Run it in " + folderName(l.Fix.Name) + "."
	case First:
		if l.IsFormatting() || len(l.Commands) == 0 {
			return "Run " + name + " first."
		}
		return "Run " + name + " first, unless that has been done."
	case Setting:
		if l.Fix.Name == "PATH" {
			return "Put its folder on the `PATH` for the command."
		}
		if variables := strings.Fields(l.Fix.Name); len(variables) > 1 {
			return "Set the variables " + named(variables, "and") + " for it."
		}
		return "Set the variable " + name + " for it."
	case Adding:
		return "Add the flag " + name + "."
	}
	if l.Via != "" && toolcall.IsLookup(l.Mistakes[0].Program) {
		return "Use your own search tools."
	}
	return l.fill(l.teaching().advice)
}

func (l Learned) adviseWithout() string {
	switch l.Mistakes[0].Kind {
	case toolcall.NoSubcommand:
		return l.fill("Run {name} directly, without {program} in front.")
	case toolcall.NoFolder:
		return l.teaching().advice
	}
	return "Leave it out: the call works without it."
}

func (l Learned) adviseInstead() string {
	m, name := l.Mistakes[0], l.Fix.Name
	switch {
	case strings.HasPrefix(name, "-"):
		name = m.Program + " " + name
	case m.Kind == toolcall.NoFile && path.Dir(name) == path.Dir(m.Name) && stemOf(name) != stemOf(m.Name):
		return "The nearest file in that folder is " + toolcall.Code(path.Base(name)) + "."
	case m.Kind == toolcall.NoProgram && isOutside(name):
		return "Call it by its full path, " + toolcall.Code(name) + "."
	}
	return "Use " + toolcall.Code(name) + " instead."
}

// Mend says what a person can do so that the lesson is no longer needed. It may be "".
func (l Learned) Mend() string {
	if l.IsRunFirst() && !l.IsFormatting() {
		return ""
	}
	return l.fill(l.teaching().mend)
}
