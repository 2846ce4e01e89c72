package toolcall

import (
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/redact"
	"hubsync/internal/base/text"
)

// Each function here fills in one kind of mistake from the command that made it, and reports whether it is one.

// missingProgram takes care over the name, because a password that lacks its quotes also ends as "command not found".
func (r *reading) missingProgram(seen *Call, name, line string) bool {
	name = programOf(name)
	// pnpm and Yarn call a missing script a command.
	if r.find(seen, func(c written) bool { return packageManagers[c.Program] && hasWord(c.Sub, name) }) &&
		strings.Contains(line, `"`+name+`"`) {
		seen.Mistake.Kind = NoTask
		return r.refusedWord(seen, name)
	}
	seen.Mistake.Name = name
	typed := name != "" && r.find(seen, func(c written) bool {
		return c.Program == name || len(c.words) > 0 && strings.EqualFold(programOf(c.words[0]), name)
	})
	if !typed {
		// Something that the call started has called it, so only the error names it.
		mayBeSecret := !isUsualProgram(name) && r.mayHaveReadSettings(line)
		if mayBeSecret {
			r.secretLines = append(r.secretLines, line)
		}
		looksLikeProgram := countWords(name) <= 3 && name == strings.ToLower(name) && strings.Trim(name, "0123456789") != ""
		return looksLikeProgram && !mayBeSecret && r.runsSomething() && !text.OneOf(name, "error", "gh", "warning", "fatal")
	}
	c := r.commands[seen.At]
	if !isUsualProgram(name) && slices.ContainsFunc(strings.Fields(c.Settings), redact.IsSecretName) {
		// In PASSWORD=two words, the shell runs the second word.
		r.commands[seen.At] = written{}
		r.Commands[seen.At] = Command{Dir: c.Dir}
		r.ordinary = true
		return false
	}
	// Asking for a version is how one finds out whether a program is there.
	r.ordinary = c.Flags == "--version"
	return !r.ordinary
}

// mayHaveReadSettings reports whether the line that a shell could not run may have been one that sets a variable.
// Scripts, makefiles and .env files have such lines. A package manager's tasks are single commands.
func (r *reading) mayHaveReadSettings(line string) bool {
	speaker, _, _ := strings.Cut(line, ":")
	return strings.Contains(speaker, ".") || strings.Contains(line, ".env") ||
		slices.ContainsFunc(r.commands, func(c written) bool {
			return c.Program == "" || c.Script != "" || c.Program == "source" || c.Program == "eval" || taskRunners[c.Program]
		})
}

func (r *reading) refusedFlag(seen *Call, name, line string) bool {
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
			if i < 0 || c.Program == "" || anyNamed && !named(c) || c.passesOn(flags[i]) {
				continue
			}
			seen.At, seen.Mistake.Program, seen.Mistake.Name = at, c.Shape(), flags[i]
			if len(flags[i]) <= 4 && len(bare) == 1 {
				seen.Mistake.Name = "-" + bare
			}
			seen.Hint = rewriter(usage, c)
			switch isOther := !anyNamed && isUsualProgram(speaker) && !isFromShell(line) && c.Launcher == ""; {
			case isOther && slices.Contains(c.words, speaker):
				seen.Mistake.Program = speaker // as in `xargs grep -P`
			case isOther:
				seen.Hint = speaker
			case seen.Hint == "" && slices.Contains(usage, c.Word):
				// The usage line shows that the word is a subcommand.
				seen.Mistake.Program = join(c.Shape(), c.Word)
			}
			return true
		}
	}
	return false
}

// passesOn reports whether a flag stands after --, and so is for another program than this one.
func (c written) passesOn(flag string) bool {
	own := c.words[max(slices.Index(c.words, c.Program), 0):]
	end := slices.Index(own, "--")
	return end >= 0 && slices.Contains(own[end:], flag)
}

// mayBeValue reports whether a word follows a flag that could take it as its value.
func (c written) mayBeValue(at int) bool {
	if at == 0 {
		return false
	}
	flag := c.words[at-1]
	isLauncher := flag == "-m" && strings.HasSuffix(c.Launcher, " -m")
	return strings.HasPrefix(flag, "-") && flag != "--" && !strings.Contains(flag, "=") && !isLauncher
}

// usage returns the program and subcommands that the output's usage line is about.
func (r *reading) usage() string {
	for line := range lines(r.output, r.endBytes()) {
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
func (r *reading) refusedWord(seen *Call, name string) bool {
	name = strings.TrimPrefix(name, "go ")
	found := r.find(seen, func(c written) bool {
		at := slices.IndexFunc(c.words, func(word string) bool { return slices.Contains(strings.Split(word, ","), name) })
		if at < 1 || c.Purpose() == Scaffold || IsLookup(c.Program) {
			return false
		}
		// The value of a flag may be a secret. Only the list of fields after --json is known to be none.
		return !c.mayBeValue(at) || seen.Mistake.Kind == NoField && c.words[at-1] == "--json"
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

func (r *reading) missingFolder(seen *Call, name string) bool {
	name = files.CleanPath(name)
	found := r.find(seen, func(c written) bool {
		return c.ChangesFolder() && strings.HasSuffix("/"+name, "/"+files.CleanPath(c.lastArgument()))
	})
	r.ordinary = true
	if !found {
		return false
	}
	seen.Mistake.Name = files.CleanPath(r.commands[seen.At].lastArgument())
	if files.IsAbsolute(seen.Mistake.Name) {
		seen.Mistake.Kind, seen.About = NoFile, seen.Mistake.Name
	}
	return IsPath(seen.Mistake.Name)
}

// lostBackslashes recognises a path of Windows that bash has read without its backslashes.
func (r *reading) lostBackslashes(seen *Call, name string) bool {
	found := r.find(seen, func(c written) bool {
		return slices.ContainsFunc(c.words, func(word string) bool {
			isWindows := files.HasDrive(word) || files.HasDrive(r.Dir)
			return isWindows && word != name && strings.ReplaceAll(word, `\`, "") == name
		})
	})
	if found {
		seen.Mistake.Kind = Backslashes
	}
	return found
}

// probes are the programs with which one finds out whether a file is there.
var probes = setOf("ls dir stat test find rm get-childitem get-item remove-item")

func (r *reading) missingFile(seen *Call, name string) bool {
	name = files.CleanPath(name)
	r.ordinary = r.ordinary || seen.Mistake.Kind == NoFile
	return r.find(seen, func(c written) bool {
		if probes[strings.ToLower(c.Program)] ||
			strings.Contains(r.Command, "||") {
			return false
		}
		for i, word := range c.words {
			file := resolve(c.Dir, word)
			if c.mayBeValue(i) && (path.Ext(word) == "" || !IsLookup(c.Program)) {
				continue
			}
			if file != "" && (file == name || files.CleanPath(word) == name) && (i == 0 || seen.Mistake.Kind == NoFile) {
				seen.About = file
				return true
			}
		}
		return false
	})
}

// bareGlob leaves out a pattern for files, whose lack of a match is the answer that was asked for.
func (r *reading) bareGlob(seen *Call, pattern string) bool {
	r.ordinary = true
	found := r.find(seen, func(c written) bool {
		at := slices.Index(c.words, pattern)
		if at <= 0 {
			return false
		}
		return pattern[0] == '-' || strings.ContainsAny(pattern, "[?") || text.OneOf(c.words[at-1], "-name", "-iname")
	})
	seen.Mistake.Program = r.commands[seen.At].Program
	return found && seen.Mistake.Program != ""
}

func (r *reading) missingModule(seen *Call, name, line string) bool {
	for _, lead := range []string{" imported from ", " from "} {
		if _, importer, found := strings.Cut(line, lead); found {
			importer, _ = nameAfter(importer)
			seen.About = resolve(r.commands[seen.At].Dir, importer)
			break
		}
	}
	// A module that is named by its path is one that is still being written.
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "@/") || files.IsAbsolute(name) {
		r.ordinary = true
		return false
	}
	seen.Mistake.Name = name
	return IsPath(name) && countWords(name) <= maxNameWords+strings.Count(name, ".")
}
