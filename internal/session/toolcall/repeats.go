package toolcall

import (
	"path"
	"strings"

	"hubsync/internal/base/text"
)

// IsValid reports whether the mistake is of a known kind and holds only checked names. One that was
// read from a file must pass before a sentence about it is shown.
func (m Mistake) IsValid() bool {
	return m.Kind.description().kind != "" && (m.Program == "" || IsPhrase(m.Program)) &&
		(m.Name == "" || IsPath(strings.TrimSuffix(m.Name, "/")))
}

// Subject returns a few words that stand for the mistake, and stay the same from night to night.
func (m Mistake) Subject() string {
	switch m.Kind {
	case NoSubcommand, NoTask, NoFlag, NoField, BadWord:
		return m.Program + " " + m.Name
	case NoProgram, Stub, NoModule, NoFile, NoSetting, StrayFiles:
		return m.Name
	case Refused:
		return m.Program
	case NoFolder:
		return "cd " + m.Name
	case Unforeseen:
		return m.Program + " (error " + m.Name + ")"
	case NoSkill, NoAgent, NoTool, NoBranch:
		return strings.TrimPrefix(string(m.Kind), "no-") + " " + m.Name
	}
	return join(m.Program, m.Name, "("+strings.ReplaceAll(string(m.Kind), "-", " ")+")")
}

// IsRepeatedBy reports whether a command is written the way that failed. It is false where the names cannot tell.
func (m Mistake) IsRepeatedBy(c Command) bool {
	isBare := c.Head == c.Program
	switch m.Kind {
	case NoProgram, Stub:
		return c.Head == m.Name || c.Program == m.Name && c.Launcher == "" && c.Path == ""
	case NoSubcommand, NoTask:
		return c.Program == firstWord(m.Program) && (hasWord(c.Sub, m.Name) || c.Word == m.Name)
	case NoFlag:
		return (isBare || !IsSystemTool(c.Program)) && c.HasFlag(m.Name) &&
			(c.Shape() == m.Program || join(c.Shape(), c.Word) == m.Program)
	case NoField:
		return c.Shape() == m.Program && hasWord(c.Fields, m.Name)
	case BadWord:
		return c.Shape() == m.Program && (c.HasFlag(m.Name) || c.Word == m.Name)
	case NotRunnable:
		return c.Launcher == "" && c.Program == path.Base(m.Name)
	case NoBranch:
		return c.Branch == m.Name && !text.OneOf(c.Sub, "branch", "config")
	case NoFolder:
		return c.ChangesFolder() && c.Word == m.Name
	}
	return false
}

// HasFlag reports whether the command has a flag, also as one letter of several after a dash.
func (c Command) HasFlag(flag string) bool {
	for own := range strings.FieldsSeq(c.Flags) {
		isLetters := len(flag) == 2 && len(own) > 1 && own[1] != '-' && !longFlagPrograms[c.Program]
		if own == flag || isLetters && flag[0] == '-' && strings.Contains(own, flag[1:]) {
			return true
		}
	}
	return false
}
