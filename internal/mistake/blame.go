package mistake

import (
	"slices"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/text"
)

// Each function here fills in one kind of mistake from the command that made it, and reports whether it is one.

func (r *reading) missingProgram(seen *Seen, name string) bool {
	name = programOf(name)
	seen.Mistake.Name = name
	typed := r.find(seen, func(c written) bool {
		return c.Program == name || len(c.words) > 0 && strings.EqualFold(programOf(c.words[0]), name)
	})
	if typed {
		// Asking for a version is how one finds out whether a program is there.
		r.ordinary = r.commands[seen.At].Flags == "--version"
		return name != "" && !r.ordinary
	}
	// A script called it, so only the error names it.
	looksLikeProgram := countWords(name) <= 3 && name == strings.ToLower(name) && strings.Trim(name, "0123456789") != ""
	return looksLikeProgram && r.runsSomething() && !text.Among(name, "error gh warning fatal")
}

func (r *reading) refusedFlag(seen *Seen, name, line string) bool {
	name, _, _ = strings.Cut(name, "=")
	bare := strings.TrimLeft(name, "-")
	speaker := programOf(strings.TrimSpace(strings.SplitN(line, ":", 2)[0]))
	usage := strings.Fields(r.usage())
	// Some programs name only the letter that they stopped at: -n for -name, or A for -vA.
	fits := []func(flag string) bool{
		func(flag string) bool { return strings.TrimLeft(flag, "-") == bare },
		func(flag string) bool { return len(bare) == 1 && flag[1] != '-' && strings.Contains(flag, bare) },
	}
	named := func(c written) bool { return c.Program == speaker || slices.Contains(usage, c.Program) }
	anyNamed := slices.ContainsFunc(r.commands, named)
	for _, fit := range fits {
		for at, c := range r.commands {
			flags := strings.Fields(c.Flags)
			i := slices.IndexFunc(flags, fit)
			if i < 0 || c.Program == "" || anyNamed && !named(c) {
				continue
			}
			seen.At, seen.Mistake.Program, seen.Mistake.Name = at, c.Shape(), flags[i]
			if len(flags[i]) <= 4 && len(bare) == 1 {
				seen.Mistake.Name = "-" + bare
			}
			seen.Hint = rewriter(usage, c)
			return true
		}
	}
	return false
}

// usage returns the program and subcommands that the output's usage line is about.
func (r *reading) usage() string {
	for line := range lines(r.Output, r.endBytes()) {
		if strings.HasPrefix(lowered(line), "usage:") {
			line = line[len("usage:"):]
			return line[:strings.IndexAny(line+"[", "[<")]
		}
	}
	return ""
}

// rewriter returns the program that answered in place of the one that was typed, through a hook or an alias.
func rewriter(usage []string, c written) string {
	if len(usage) < 2 || !IsName(usage[0]) || !IsName(usage[1]) || usage[1][0] == '-' {
		return ""
	}
	isOwnUsage := c.Launcher != "" || strings.Contains(strings.ToLower(c.Program), strings.ToLower(usage[0]))
	if isOwnUsage || c.Purpose() > Look && usage[1] != c.Program {
		return ""
	}
	return usage[0]
}

// refusedWord blames the command that has name among its arguments.
func (r *reading) refusedWord(seen *Seen, name string) bool {
	name = strings.TrimPrefix(name, "go ")
	has := func(word string) bool { return slices.Contains(strings.Split(word, ","), name) }
	found := r.find(seen, func(c written) bool {
		return c.Purpose() != Scaffold && !text.Among(c.Program, viewers) && slices.ContainsFunc(c.words[1:], has)
	})
	if !found || !IsName(name) {
		return false
	}
	c := r.commands[seen.At]
	subcommands := strings.Fields(c.Sub)
	if at := slices.Index(subcommands, name); at >= 0 {
		subcommands = subcommands[:at]
	}
	seen.Mistake.Program, seen.Mistake.Name = join(c.Program, strings.Join(subcommands, " ")), name
	if seen.Mistake.Kind == NoTask {
		seen.Mistake.Program = c.Program
	}
	return true
}

func (r *reading) missingFolder(seen *Seen, name string) bool {
	name = hubpath.Clean(name)
	found := r.find(seen, func(c written) bool {
		return c.changesFolder() && strings.HasSuffix("/"+name, "/"+hubpath.Clean(c.lastArgument()))
	})
	r.ordinary = true
	if !found {
		return false
	}
	seen.Mistake.Name = hubpath.Clean(r.commands[seen.At].lastArgument())
	return IsPath(seen.Mistake.Name) && !hubpath.IsAbsolute(seen.Mistake.Name)
}

func (r *reading) missingFile(seen *Seen, name string) bool {
	name = hubpath.Clean(name)
	r.ordinary = r.ordinary || seen.Mistake.Kind == NoFile
	return r.find(seen, func(c written) bool {
		// Listing a file is how one finds out whether it is there.
		if text.Among(strings.ToLower(c.Program), "ls dir stat test find rm get-childitem get-item remove-item") ||
			strings.Contains(r.Command, "||") {
			return false
		}
		for i, word := range c.words {
			file := resolve(c.Dir, word)
			if file != "" && (file == name || hubpath.Clean(word) == name) && (i == 0 || seen.Mistake.Kind == NoFile) {
				seen.Path = file
				return true
			}
		}
		return false
	})
}

// bareGlob leaves out a pattern for files, whose lack of a match is the answer that was asked for.
func (r *reading) bareGlob(seen *Seen, pattern string) bool {
	r.ordinary = true
	found := r.find(seen, func(c written) bool {
		at := slices.Index(c.words, pattern)
		if at <= 0 {
			return false
		}
		return pattern[0] == '-' || strings.ContainsAny(pattern, "[?") || text.Among(c.words[at-1], "-name -iname")
	})
	seen.Mistake.Program = r.commands[seen.At].Program
	return found && seen.Mistake.Program != ""
}

func (r *reading) missingModule(seen *Seen, name, line string) bool {
	for _, lead := range []string{" imported from ", " from "} {
		if _, importer, found := strings.Cut(line, lead); found {
			importer, _ = nameAfter(importer)
			seen.Path = resolve(r.commands[seen.At].Dir, importer)
			break
		}
	}
	// A module that is named by its path is one that is still being written.
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "@/") || hubpath.IsAbsolute(name) {
		r.ordinary = true
		return false
	}
	seen.Mistake.Name = name
	return IsPath(name) && countWords(name) <= maxNameWords+strings.Count(name, ".")
}
