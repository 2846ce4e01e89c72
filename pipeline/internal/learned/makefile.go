package learned

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"hubsync/internal/text"
	"hubsync/pipeline/internal/phase"
)

// makefile is the targets that reading can find. Asking make would run the file's $(shell ...) calls.
type makefile struct {
	targets []string
	partial bool // make would work out more of them
}

var (
	assignmentPattern = text.Pattern(`^(?:export +|override +)?([\w.-]+)\s*([:?+!]*)=\s*(.*)`)
	variablePattern   = text.Pattern(`\$[({][\w.-]+[)}]`)
)

func readMakefile(files fs.FS, dir string) makefile {
	reader := makefileReader{files: files, dir: dir, variables: map[string]string{}, seen: map[string]bool{}}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if reader.include(name) {
			break
		}
	}
	return reader.makefile
}

func (m makefile) check(target string) Verdict {
	matches := func(rule string) bool {
		prefix, suffix, isPattern := strings.Cut(rule, "%")
		return isPattern && strings.HasPrefix(target, prefix) && strings.HasSuffix(target, suffix)
	}
	switch {
	case slices.Contains(m.targets, target):
		return Verified
	case m.partial || slices.ContainsFunc(m.targets, matches):
		return Unknown
	}
	return Stale
}

type makefileReader struct {
	makefile
	files     fs.FS
	dir       string
	variables map[string]string
	seen      map[string]bool
}

// include reads a file, and reports whether it is there.
func (r *makefileReader) include(name string) bool {
	name = path.Join(r.dir, name)
	if r.seen[name] {
		return true
	}
	raw, err := phase.ReadFile(r.files, name)
	if err != nil {
		return false
	}
	r.seen[name] = true
	for line := range strings.Lines(strings.ReplaceAll(string(text.Clean(raw)), "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.HasPrefix(line, "\t") {
			r.read(strings.TrimSpace(line))
		}
	}
	return true
}

func (r *makefileReader) read(line string) {
	if assignment := assignmentPattern().FindStringSubmatch(line); assignment != nil {
		name, value := assignment[1], assignment[3]
		if assignment[2] == "+" {
			value = "$(several values)"
		}
		r.variables[name] = value
		return
	}
	switch keyword, rest, _ := strings.Cut(line, " "); keyword {
	case "include", "-include", "sinclude":
		for _, name := range strings.Fields(r.expand(rest)) {
			r.partial = !r.include(name) || r.partial
		}
	default:
		if targets, _, isRule := strings.Cut(line, ":"); isRule {
			targets = r.expand(targets)
			r.targets = append(r.targets, strings.Fields(targets)...)
			r.partial = r.partial || strings.Contains(targets, "$")
		}
		r.partial = r.partial || strings.Contains(line, "$(eval")
	}
}

// expand fills in plain variables, one level deep.
func (r *makefileReader) expand(words string) string {
	const maxValueBytes = 4096
	return variablePattern().ReplaceAllStringFunc(words, func(use string) string {
		if value, known := r.variables[use[2:len(use)-1]]; known && len(value) <= maxValueBytes {
			return value
		}
		return use
	})
}
