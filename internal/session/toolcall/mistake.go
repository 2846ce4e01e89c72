package toolcall

import (
	"cmp"
	"path"
	"strings"

	"hubsync/internal/base/files"
)

// Mistake is what a call got wrong. Equal values are the same mistake.
type Mistake struct {
	Kind    Kind   `json:"kind"`
	Program string `json:"program,omitempty"` // with its subcommands
	// Name is what was missing or refused. For Unforeseen it is a checksum of the error's words.
	Name string `json:"name,omitempty"`
}

// Culprit returns the command that failed, or the zero one if the call was no shell call.
func (c Call) Culprit() Command { return commandAt(c.Commands, c.At) }

func commandAt(commands []Command, at int) Command {
	if at < len(commands) {
		return commands[at]
	}
	return Command{}
}

// Within returns the call with the paths of its commands and its mistake relative to the project, so that they are
// equal on every machine and in every worktree. relative returns a path that is outside the project as it is.
// A mistake about such a path keeps it, and so must stay on its machine.
func (c Call) Within(relative func(string) string) Call {
	inside := func(file string) string {
		if file == "" {
			return ""
		}
		return outOfWorktree(relative(file))
	}
	about, culpritDir := c.About, c.Culprit().Dir
	commands := make([]Command, len(c.Commands))
	for i, command := range c.Commands {
		if command.File = inside(command.File); i > 0 && command.Dir == c.Commands[i-1].Dir {
			command.Dir = commands[i-1].Dir
		} else {
			command.Dir = inside(command.Dir)
		}
		if files.IsAbsolute(command.Path) {
			command.Path = relative(command.Path)
		}
		if files.IsAbsolute(command.Head) {
			if command.Head = inside(command.Head); !files.IsAbsolute(command.Head) {
				command.Head = "./" + command.Head
			}
		}
		commands[i] = command
	}
	c.Commands, c.About = commands, inside(c.About)
	c.File = inside(files.Place{Cwd: c.Dir}.Relative(c.Path))
	switch c.Mistake.Kind {
	case NoFile, LargeFile, NotRunnable, IsFolder:
		c.Mistake.Name = c.About
		// A relative path that fails below the top was most likely meant for another folder.
		start := cmp.Or(c.Culprit().Dir, inside(c.Dir))
		isMisplaced := c.Mistake.Kind == NoFile && !files.IsAbsolute(c.Path) && !files.IsAbsolute(start) &&
			strings.HasPrefix(c.About, start+"/")
		isOwn := c.Mistake.Kind == NoFile || !files.IsAbsolute(c.About)
		if !IsPath(c.About) || c.About == "." || isTemporary(c.About) || isMisplaced || !isOwn {
			c.Mistake = Mistake{}
		}
	case NoModule:
		// Files of a worktree are stray to a command that runs outside it.
		if stray := strayFolder(relative(about)); stray != "" && stray != strayFolder(relative(culpritDir)+"/.") {
			c.Mistake = Mistake{Kind: StrayFiles, Name: stray}
		}
	}
	return c
}

// isTemporary reports whether a path outside the project is in a folder whose files do not last.
func isTemporary(file string) bool {
	return files.IsAbsolute(file) && (mentions(path.Dir(file), "tmp", "temp") || strings.Contains(file, "/var/folders/"))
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

// scratchFolders hold copies and leftovers, which are no part of the project.
var scratchFolders = setOf("tmp temp scratch backup backups old cache worktrees clones")

// strayFolder returns the scratch folder that a file lies in, such as "tmp/", or "".
func strayFolder(file string) string {
	if strings.HasPrefix(file, agentWorktrees) {
		return agentWorktrees
	}
	top, _, _ := strings.Cut(path.Dir(file), "/")
	if scratchFolders[strings.TrimLeft(top, "._")] {
		return top + "/"
	}
	return ""
}
