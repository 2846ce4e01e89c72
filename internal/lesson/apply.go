package lesson

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
)

// This file moves a lesson into a project's instruction file. The file itself says whether it has the lesson. So a
// checkout that lacks the line is still told, and a colleague's hubsync does not tell it twice.

const (
	maxInstructionBytes = 4 << 20
	agentsFile          = "AGENTS.md"
	lessonsHeading      = "## Lessons"
)

// claudeFiles each make Claude Code stop reading agentsFile.
var claudeFiles = []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"}

// instructionFiles are in the order in which they take precedence.
var instructionFiles = slices.Concat(claudeFiles,
	[]string{"AGENTS.override.md", agentsFile, "GEMINI.md", ".github/copilot-instructions.md"})

// InstructionFile returns the file from which the sessions of the project at root take their instructions, relative
// to root. For a project without one it returns AGENTS.md, which most agents read and which switches no other off.
func InstructionFile(root string) string {
	agents := filepath.Join(root, agentsFile)
	for _, name := range instructionFiles {
		file := filepath.Join(root, name)
		if root == "" || !files.Exists(file) {
			continue
		}
		imports := slices.ContainsFunc(strings.Fields(readInstructions(file)), func(word string) bool {
			target, isImport := strings.CutPrefix(strings.TrimRight(word, ".,"), "@")
			return isImport && filepath.Join(filepath.Dir(file), target) == agents
		})
		switch {
		case files.Same(file, agents) || imports && files.Exists(agents):
			return agentsFile
		case name == "CLAUDE.local.md" && !files.Exists(agents):
			return "CLAUDE.md" // a team does not see the local file
		}
		return name
	}
	return agentsFile
}

func readInstructions(file string) string {
	raw, _ := files.ReadPath(file, maxInstructionBytes) // a file that cannot be read instructs nobody
	return string(text.Clean(raw))
}

// marker follows a learned lesson, whose words change as evidence comes in, and which people may rewrite.
func (e Entry) marker() string {
	if e.Origin != OriginLearned {
		return ""
	}
	return " <!-- hubsync " + e.ID + " -->"
}

func (e Entry) isIn(content string) bool {
	if marker := e.marker(); marker != "" && strings.Contains(content, marker) {
		return true
	}
	if !strings.Contains(content, e.Text) {
		return false
	}
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line == e.Text || strings.TrimLeft(line, "-*+ ") == e.Text {
			return true
		}
	}
	return false
}

func (b *Book) markApplied(entries []Entry, a area) {
	if a.root == "" || len(entries) == 0 {
		return
	}
	contents := map[string]string{}
	verdicts, _ := b.verdicts() // whoever made the entries has met the error
	for i, e := range entries {
		names := instructionFiles
		if v := verdicts[e.ID]; v != nil {
			for _, d := range v.applied {
				names = append(slices.Clip(names), d.File)
			}
		}
		for _, name := range names {
			if _, isRead := contents[name]; !isRead {
				contents[name] = readInstructions(pathIn(a.root, name))
			}
			if e.isIn(contents[name]) {
				entries[i].Applied = name
				break
			}
		}
	}
}

func pathIn(root, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(root, filepath.FromSlash(name))
}

// Application is what Apply did.
type Application struct {
	ID      string `json:"id"`
	File    string `json:"file"`
	Written bool   `json:"written"` // false if the file had the lesson already
}

// Apply writes a lesson into a file, which is "" for the InstructionFile of the lesson's project. A lesson that holds
// everywhere goes into that of the project here.
func (b *Book) Apply(ctx context.Context, e Entry, here project.Project, file string) (Application, error) {
	a := e.in
	if a.scope == "" {
		a = areaOf(b.own(here))
	}
	if b.holdsSecret(e.Text) {
		return Application{}, hint.With(fmt.Errorf("the lesson %s holds what looks like a secret", e.ID),
			"take it out with `hubsync lesson edit %s TEXT`", e.ID)
	}
	named := file != ""
	if !named {
		if !files.IsDir(a.root) {
			return Application{}, hint.With(fmt.Errorf("no checkout of %s is known on this machine", a.name),
				"run the command in one, or name a file with --file")
		}
		current := []Entry{e}
		current[0].Applied = ""
		if b.markApplied(current, a); current[0].Applied != "" {
			return Application{ID: e.ID, File: pathIn(a.root, current[0].Applied)}, nil
		}
		file = pathIn(a.root, InstructionFile(a.root))
		// Whoever wrote the repository may have made the file a link to any other.
		if target, err := files.Resolve(file); err == nil && !files.Holds(a.root, target) {
			return Application{}, hint.With(fmt.Errorf("%s is a link to %s, outside the project", file, target),
				"to write there, name it with --file")
		}
	}
	if err := keepsAgentsFile(file); err != nil {
		return Application{}, err
	}
	done := Application{ID: e.ID, File: file}
	err := files.Update(file, maxInstructionBytes, 0o644, func(raw []byte) ([]byte, error) {
		content, style, err := text.DecodeExactly(raw)
		if done.Written = err == nil && !e.isIn(string(content)); !done.Written {
			return raw, err
		}
		return style.Encode([]byte(withItem(string(content), e.Text+e.marker()))), nil
	})
	if err != nil {
		return done, hint.With(fmt.Errorf("write the lesson into %s: %w", file, err),
			"make it a UTF-8 file that can be written, or name another with --file")
	}
	if !named {
		return done, nil
	}
	d := b.about(e, actionApply)
	d.File = files.Place{Roots: namesOf(a.root, file)}.Relative(file)
	d.Stays = d.Stays || files.IsAbsolute(d.File) || e.in.scope == ""
	return done, b.decide(ctx, d)
}

// keepsAgentsFile refuses to create a file that would switch off the AGENTS.md beside it.
func keepsAgentsFile(file string) error {
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, name := range append(slices.Clip(claudeFiles), "AGENTS.override.md") {
		root, matches := strings.CutSuffix(filepath.ToSlash(file), "/"+name)
		if matches && files.Exists(filepath.Join(root, agentsFile)) && InstructionFile(root) == agentsFile {
			return hint.With(fmt.Errorf("a new %s would stop sessions from reading %s", name, agentsFile),
				"leave out --file, and the lesson goes into %s", agentsFile)
		}
	}
	return nil
}

// withItem adds an item to the end of the section on lessons, and that section to the file's end if it has none.
func withItem(content, item string) string {
	bullet, fence, inSection := "", "", false
	end, offset := -1, 0
	for line := range strings.Lines(content) {
		offset += len(line)
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:3]
		case strings.HasPrefix(line, "#"):
			inSection = strings.EqualFold(strings.TrimLeft(trimmed, "# "), strings.TrimLeft(lessonsHeading, "# "))
		case len(line) > 2 && text.OneOf(line[:2], "- ", "* ", "+ ") && (bullet == "" || inSection):
			bullet = line[:2]
		}
		if inSection && trimmed != "" {
			end = offset
		}
	}
	if bullet == "" {
		bullet = "- "
	}
	before, after := content, ""
	if end >= 0 {
		before, after = content[:end], content[end:]
	}
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	lastLine := before[strings.LastIndexByte(strings.TrimSuffix(before, "\n"), '\n')+1:]
	if strings.TrimSpace(lastLine) != "" && (end < 0 || !strings.HasPrefix(lastLine, bullet) && lastLine[0] != ' ') {
		before += "\n"
	}
	if end < 0 {
		before += lessonsHeading + "\n\n"
	}
	return before + bullet + item + "\n" + after
}
