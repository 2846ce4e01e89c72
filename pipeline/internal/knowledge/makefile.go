package knowledge

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/base/text"
	"hubsync/pipeline/internal/rule"
)

// makefile is the targets that reading can find. Asking make would run the file's $(shell ...) calls.
type makefile struct {
	targets []string
	partial bool // make would work out more of them

	files     fs.FS
	dir       string
	variables map[string]string
	seen      map[string]bool
}

var (
	assignmentPattern = text.Pattern(`^(?:export +|override +)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	variablePattern   = text.Pattern(`\$[({][\w.-]+[)}]`)
)

func readMakefile(files fs.FS, dir string) *makefile {
	m := &makefile{files: files, dir: dir, variables: map[string]string{}, seen: map[string]bool{}}
	// make reads the first of these that is there.
	_ = m.include("GNUmakefile") || m.include("makefile") || m.include("Makefile")
	return m
}

func (m *makefile) check(target string) verdict {
	matches := func(rule string) bool {
		prefix, suffix, isPattern := strings.Cut(rule, "%")
		return isPattern && strings.HasPrefix(target, prefix) && strings.HasSuffix(target, suffix)
	}
	switch {
	case slices.Contains(m.targets, target):
		return verified
	case m.partial || slices.ContainsFunc(m.targets, matches):
		return unknown
	}
	return stale
}

// include reads a file, and reports whether it is there.
func (m *makefile) include(name string) bool {
	name = path.Join(m.dir, name)
	if m.seen[name] {
		return true
	}
	raw, err := rule.ReadFile(m.files, name)
	if err != nil {
		return false
	}
	m.seen[name] = true
	for line := range strings.Lines(strings.ReplaceAll(string(text.Clean(raw)), "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.HasPrefix(line, "\t") {
			m.read(strings.TrimSpace(line))
		}
	}
	return true
}

func (m *makefile) read(line string) {
	if assignment := assignmentPattern().FindStringSubmatch(line); assignment != nil {
		name, value := assignment[1], assignment[3]
		if assignment[2] == "+" {
			value = "$(several values)"
		}
		m.variables[name] = value
		return
	}
	switch keyword, rest, _ := strings.Cut(line, " "); keyword {
	case "include", "-include", "sinclude":
		for _, name := range strings.Fields(m.expand(rest)) {
			m.partial = !m.include(name) || m.partial
		}
	default:
		if targets, _, isRule := strings.Cut(line, ":"); isRule {
			targets = m.expand(targets)
			m.targets = append(m.targets, strings.Fields(targets)...)
			m.partial = m.partial || strings.Contains(targets, "$")
		}
		m.partial = m.partial || strings.Contains(line, "$(eval")
	}
}

// expand fills in plain variables, one level deep.
func (m *makefile) expand(words string) string {
	const maxValueBytes = 4096
	return variablePattern().ReplaceAllStringFunc(words, func(use string) string {
		if value, known := m.variables[use[2:len(use)-1]]; known && len(value) <= maxValueBytes {
			return value
		}
		return use
	})
}
