// Package mistake reads a tool call and its output, and tells which mistake
// it shows: a kind, and the name that it is about. The pipeline uses it on
// transcripts to find what recurs and what cured it, and the hook on a live
// failure to find the lesson for it, so both must come to the same answer.
//
// Error text is never trusted. All that leaves this package for git or for a
// model is a strictly checked name, inside one of hubsync's own sentences.
package mistake

import (
	"path"
	"strings"

	"hubsync/internal/hubpath"
	"hubsync/internal/text"
)

// Mistake is what a call got wrong. Equal values are the same mistake.
type Mistake struct {
	Kind    Kind   `json:"kind"`
	Program string `json:"program,omitempty"` // with its subcommands
	// Name is what was missing or refused. For Unforeseen it is a checksum of the error's words.
	Name string `json:"name,omitempty"`
}

// Call is a finished tool call.
type Call struct {
	Tool    string
	Command string // the line of a shell call
	File    string // what another tool was to open
	Name    string // the skill or agent type that was asked for
	Dir     string // where the call started
	Output  string
	Failed  bool
}

// Seen is what a call shows. Its paths are as the call's machine spells them, until Within is applied.
type Seen struct {
	Commands []Command
	Mistake  Mistake // zero if there was none
	At       int     // the command that made the mistake
	// Path is the file or folder that the mistake is about, or that asked for a missing module.
	Path string
	// Hint is the file that the tool suggested, or the program that rewrote the command.
	Hint string
	// Doubtful marks a check's error that is most likely about the code. It is a mistake only if Settles says so.
	Doubtful bool
	// Quote is the error line of an Unforeseen mistake. It is only for the eyes of the session's owner.
	Quote string
}

// Observe reads a call. A pipe can hide a failure, so the output of a shell call that succeeded is read too.
func Observe(call Call) Seen { return Parse(call).Observe(call.Output, call.Failed) }

// Parsed is what a call asked for, which is the same however it ended.
type Parsed struct{ reading }

// Parse does the slow half of Observe, for callers that meet the same call many times.
func Parse(call Call) Parsed {
	r := reading{Call: call}
	if call.Command != "" {
		r.commands = parse(call.Command, hubpath.Place{}.Relative(call.Dir), call.Tool == "PowerShell")
	}
	return Parsed{r}
}

// Observe reads one ending of the call.
func (p Parsed) Observe(output string, failed bool) Seen {
	r := p.reading
	r.Output, r.Failed = output, failed
	var seen Seen
	if failed || len(r.commands) > 1 {
		seen = r.recognise()
	}
	for _, c := range r.commands {
		seen.Commands = append(seen.Commands, c.Command)
	}
	return seen
}

// Culprit returns the command that made the mistake, or the zero one if the call was no shell call.
func (s Seen) Culprit() Command {
	if s.At < len(s.Commands) {
		return s.Commands[s.At]
	}
	return Command{}
}

// Within returns s with its paths relative to the project, so that it is equal on every machine and in every worktree.
// relative returns a path that is outside the project as it is. A mistake about such a path is dropped.
func (s Seen) Within(relative func(string) string) Seen {
	inside := func(file string) string {
		file = relative(file)
		if hubpath.IsAbsolute(file) {
			return ""
		}
		return outOfWorktree(file)
	}
	// Files of a worktree are stray to a command that runs outside it.
	stray := strayFolder(relative(s.Path))
	if stray == strayFolder(relative(s.Culprit().Dir)+"/.") {
		stray = ""
	}
	commands := make([]Command, len(s.Commands))
	for i, c := range s.Commands {
		c.Dir, c.File = inside(c.Dir), inside(c.File)
		if hubpath.IsAbsolute(c.Path) {
			c.Path = relative(c.Path)
		}
		commands[i] = c
	}
	s.Commands, s.Path = commands, inside(s.Path)
	switch s.Mistake.Kind {
	case NoFile, LargeFile, NotRunnable:
		s.Mistake.Name = s.Path
		if !IsPath(s.Path) || s.Path == "." {
			s.Mistake = Mistake{}
		}
	case NoModule:
		if stray != "" {
			s.Mistake = Mistake{Kind: StrayFiles, Name: stray}
		}
	}
	return s
}

const agentWorktrees = ".claude/worktrees/"

// outOfWorktree makes a path relative to the worktree that it lies in, where that is one below the project's top.
func outOfWorktree(file string) string {
	for _, folder := range []string{agentWorktrees, ".worktrees/"} {
		if rest, found := strings.CutPrefix(file, folder); found {
			_, inside, _ := strings.Cut(rest, "/")
			return path.Clean(inside)
		}
	}
	return file
}

// strayFolder returns the scratch folder that a file lies in, such as "tmp/", or "".
func strayFolder(file string) string {
	if strings.HasPrefix(file, agentWorktrees) {
		return agentWorktrees
	}
	top, _, _ := strings.Cut(path.Dir(file), "/")
	if text.Among(strings.TrimLeft(top, "._"), "tmp temp scratch backup backups old cache worktrees clones") {
		return top + "/"
	}
	return ""
}
