package habits

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
	"hubsync/internal/hub/project"
	"hubsync/internal/lesson"
	"hubsync/internal/session/toolcall"
	"hubsync/internal/session/transcript"
	"hubsync/pipeline/internal/rule"
	"hubsync/pipeline/internal/source"
)

const maxInstructionBytes = 1 << 20

// instructions are the files that tell sessions what to do, as far as this machine has them.
type instructions struct {
	in       *rule.Input
	sessions []*source.Session
	lines    map[string][]instruction // by project
}

// instruction is one line of such a file. Only its place is ever published.
type instruction struct {
	place string
	words string // in lower case, with a space before and after each
	code  string // the same for what stands between backticks or in a code block
}

// causing returns FILE:LINE of the instruction that leads sessions into a lesson's trouble, or "".
func (all *instructions) causing(l lesson.Learned, project string) string {
	lines := all.of(project)
	for _, way := range waysToAsk(l) {
		for _, line := range lines {
			if line.has(way) && !line.warnsOff(l) {
				return line.place
			}
		}
	}
	return ""
}

// InstructionFile returns the file from which a project's sessions take their instructions, or "" if this machine
// has no checkout of it.
func InstructionFile(in *rule.Input, name string) string {
	if root := in.Place(name).Root; root != "" {
		return lesson.InstructionFile(root)
	}
	return ""
}

// wording is the phrases that a line must all have. One in backticks has to stand in code.
type wording []string

func (line instruction) has(phrases wording) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool {
		if strings.HasPrefix(phrase, "`") {
			return !strings.Contains(line.code, spaced(phrase))
		}
		return !strings.Contains(line.words, spaced(phrase))
	})
}

// waysToAsk returns how a line may ask for the mistake, the surest first.
func waysToAsk(l lesson.Learned) []wording {
	if ruleOf(l) == ruleRefusal {
		return []wording{{subjectOf(l)}}
	}
	// Where a preparation or the folder is what is lacking, the line that names the command is not wrong.
	if l.Fix.Way == lesson.First || l.Fix.Way == lesson.Inside {
		return nil
	}
	program, name := l.Mistakes[0].Program, l.Mistakes[0].Name
	switch l.Mistakes[0].Kind {
	case toolcall.NoSubcommand:
		ways := []wording{{program + " " + name}}
		if l.Fix.Way == lesson.Without {
			ways = append(ways, []wording{{program, "prefix"}, {program, "always"}, {program, "every"}, {program, "all"}}...)
		}
		return ways
	case toolcall.NoTask:
		return []wording{{program + " " + name}, {program + " run " + name}}
	case toolcall.NoFlag, toolcall.NoField:
		return []wording{{program, name}}
	case toolcall.NoProgram:
		return []wording{{"`" + name + "`"}, {"run " + name}, {"use " + name}, {"with " + name}}
	case toolcall.NoSkill, toolcall.NoAgent:
		return []wording{{"/" + name}, {name + " skill"}, {"skill " + name}, {name + " agent"}, {name + " subagent"}}
	case toolcall.NoFolder:
		return []wording{{"cd " + name}}
	case toolcall.NoFile, toolcall.NoTool, toolcall.NotRunnable:
		return []wording{{name}}
	case toolcall.NoBranch:
		return []wording{{"`" + name + "`"}, {"origin/" + name}}
	}
	return nil
}

// warnsOff reports whether the line names the mistake only to advise against it.
func (line instruction) warnsOff(l lesson.Learned) bool {
	replaces := slices.Contains([]lesson.Way{lesson.Instead, lesson.Through, lesson.Setting}, l.Fix.Way)
	if replaces && strings.Contains(line.words, spaced(l.Fix.Name)) {
		return true
	}
	// "Never run it without X" asks for X.
	negations := []string{"not", "don t", "never", "avoid", "no", "unless"}
	return !strings.Contains(line.words, " without ") &&
		slices.ContainsFunc(negations, func(word string) bool { return strings.Contains(line.words, " "+word+" ") })
}

// spaced returns the names and words of a text, with a space before and after each.
func spaced(line string) string {
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-:+@/", r)
	})
	for i, word := range words {
		words[i] = strings.TrimPrefix(strings.TrimRight(word, ".:"), "./")
	}
	return " " + strings.Join(words, " ") + " "
}

// of returns a project's instructions, then the user's own if the project is worked on here.
func (all *instructions) of(name string) []instruction {
	if lines, known := all.lines[name]; known {
		return lines
	}
	var lines []instruction
	if name == project.HubName {
		lines = readInstructions(all.in.Files, "", projectInstructions())
	}
	if root := all.in.Place(name).Root; len(lines) == 0 && root != "" {
		lines = readInstructions(os.DirFS(root), "", projectInstructions())
	}
	isLocal := slices.ContainsFunc(all.sessions, func(s *source.Session) bool {
		return s.Project == name && s.Machine == all.in.Hub.Machine.Name
	})
	for _, agent := range transcript.Agents() {
		if home := agent.Home.Path(all.in.Hub.Env); isLocal && home != "" {
			lines = append(lines, readInstructions(os.DirFS(home), "~/"+agent.Home.Default+"/", agent.Instructions.User)...)
		}
	}
	all.lines[name] = lines
	return lines
}

// projectInstructions returns the patterns of every agent's files, those at a project's root first.
func projectInstructions() (patterns []string) {
	for _, agent := range transcript.Agents() {
		patterns = append(patterns, agent.Instructions.Project...)
	}
	slices.SortFunc(patterns, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return slices.Compact(patterns)
}

func readInstructions(tree fs.FS, shownAs string, patterns []string) (lines []instruction) {
	for _, pattern := range patterns {
		// A file that cannot be read costs a citation, and nothing else.
		names, _ := fs.Glob(tree, pattern)
		for _, name := range names {
			if info, err := fs.Stat(tree, name); err == nil && info.Mode().IsRegular() && toolcall.IsPath(name) {
				content, _ := files.ReadFile(tree, name, maxInstructionBytes)
				lines = append(lines, linesOf(shownAs+name, string(text.Clean(content)))...)
			}
		}
	}
	return lines
}

func linesOf(name, content string) (lines []instruction) {
	fenced := false
	for i, line := range strings.Split(content, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
			continue
		}
		code := ""
		for j, part := range strings.Split(line, "`") {
			if fenced || j%2 == 1 {
				code += spaced(part)
			}
		}
		lines = append(lines, instruction{fmt.Sprintf("%s:%d", name, i+1), spaced(line), code})
	}
	return lines
}
