package lesson

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/session/toolcall"
)

// Holds checks what can be checked on this machine: that what was missing still is, and that what the fix names is
// there. dir is the project's top folder. If it is "" or does not exist, the project's files cannot be checked.
func (l Learned) Holds(dir string) bool {
	m := l.Mistakes[0]
	switch {
	case l.IsRunFirst():
		// What one checkout has had installed or built, the next may lack.
		return m.Kind != toolcall.NoProgram || len(l.Commands) > 0 || isMissing(m)
	case m.Kind == toolcall.NoProgram && !slices.ContainsFunc(l.Mistakes, isMissing):
		return false
	case m.Kind == toolcall.NoSetting && os.Getenv(m.Name) != "":
		return false
	case m.Kind == toolcall.NoFile && isOutside(m.Name) && isThere("", m.Name):
		return false
	case dir == "" || !isThere(dir, "."):
		return true
	}
	namesPath := l.Fix.Way == Inside || l.Fix.Way == Instead && m.Kind == toolcall.NoFile
	if namesPath && !isThere(dir, l.Fix.Name) {
		return false
	}
	switch m.Kind {
	case toolcall.NoFile:
		return !isThere(dir, m.Name)
	case toolcall.NoSkill:
		return !isThere(dir, ".claude/skills/"+m.Name) && !isThere(dir, ".claude/commands/"+m.Name+".md")
	case toolcall.NoTask:
		return l.Dir == "" || !hasTask(filepath.Join(dir, l.Dir), m)
	}
	return true
}

// isMissing reports whether the PATH still lacks a program.
func isMissing(m toolcall.Mistake) bool {
	_, err := exec.LookPath(m.Name)
	return err != nil
}

func isThere(dir, file string) bool {
	if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
		dir, _ = os.UserHomeDir() // Without one, the file is not found.
		file = rest
	} else if isOutside(file) {
		dir = ""
	}
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}

// hasTask reports whether the package.json or the makefile of a folder has the script or target that was missing.
func hasTask(dir string, m toolcall.Mistake) bool {
	const maxBytes = 1 << 20
	// A file that cannot be read has none.
	if m.Program == "make" {
		content, _ := files.ReadFile(os.DirFS(dir), "Makefile", maxBytes)
		return slices.ContainsFunc(strings.Split(string(text.Clean(content)), "\n"), func(line string) bool {
			return strings.HasPrefix(line, m.Name+":")
		})
	}
	content, _ := files.ReadFile(os.DirFS(dir), "package.json", maxBytes)
	return text.OneOf(m.Program, "npm", "pnpm", "yarn", "bun") &&
		gjson.GetBytes(text.Clean(content), "scripts").Map()[m.Name].Exists()
}
