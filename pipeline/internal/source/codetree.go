package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"hubsync/internal/base/files"
	"hubsync/internal/base/text"
)

// maxFileBytes is more than any source or test that a person keeps up by hand.
const maxFileBytes = 1 << 20

// CodeTree is a checkout, whose tests are listed when they are first needed.
type CodeTree struct {
	files fs.FS
	tests func() []string
	kept  map[string]string // the smaller files that have been read
}

// NewCodeTree returns the CodeTree of a checkout's files.
func NewCodeTree(files fs.FS) *CodeTree {
	tests := sync.OnceValue(func() []string { return testsIn(files) })
	return &CodeTree{files: files, tests: tests, kept: map[string]string{}}
}

func testsIn(files fs.FS) (tests []string) {
	// A folder that cannot be listed is passed over.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && isBorrowed(name) {
			return fs.SkipDir
		}
		if IsTestCode(name) {
			tests = append(tests, name)
		}
		return nil
	})
	return tests
}

// isBorrowed reports whether a folder holds other people's code, or the state of some tool.
func isBorrowed(folder string) bool {
	name := path.Base(folder)
	return text.OneOf(name, ".git", "node_modules", ".venv", "venv", "site-packages", "vendor", ".worktrees") ||
		text.OneOf(folder, ".claude/state", ".claude/work-queue", ".claude/worktrees")
}

var (
	// Config, declarations, and what only supports tests or shows how something is used.
	needsNoTest = text.Pattern(`(?i)(^|[/._-])(config|conf|settings|d|stories|gen|pb|generated|mocks?|fakes?|fixtures?|` +
		`test_?(data|ing|utils?|helpers?)|examples?|migrations|vendor)([/.]|$)|(^|/)\.[^/]*$`)
	generatedOrTested = text.Pattern(`(?i)do not edit|@generated|#\[(cfg\()?test|(?m)^\s*>>> `)
	logic             = text.Pattern(
		`(?m)^[\s}]*(if|for|foreach|while|until|unless|switch|case|match|try|return)\b|\breturn .*[;}]\s*$`)
	definition = text.Pattern(`\b(?:def|func|function|fn|class|struct|type|export const)\s+(?:\([^)]*\) )?(\w{4,})`)
)

// NeedsTest reports whether a file is in the tree, holds logic and is used by no test. In doubt it does not.
func (t *CodeTree) NeedsTest(file string) bool {
	if !IsCode(file) || needsNoTest().MatchString(file) {
		return false
	}
	code := t.read(file)
	if !logic().MatchString(code) || generatedOrTested().MatchString(code) {
		return false
	}
	var defined []string
	for _, match := range definition().FindAllStringSubmatch(code, -1) {
		if !text.OneOf(match[1], "main", "init", "__init__") {
			defined = append(defined, match[1])
		}
	}
	named := func(test string) bool { return ModuleOf(test) == ModuleOf(file) }
	return !slices.ContainsFunc(t.tests(), named) &&
		!slices.ContainsFunc(t.tests(), func(test string) bool { return t.uses(test, file, defined) })
}

// uses reports whether a test names a file, or reaches what it defines through its package.
func (t *CodeTree) uses(test, file string, defined []string) bool {
	content := t.read(test)
	if HasWord(content, stem(file)) {
		return true
	}
	folder := path.Dir(file)
	inReach := path.Dir(test) == folder || HasWord(content, path.Base(folder))
	return inReach && slices.ContainsFunc(defined, func(name string) bool { return HasWord(content, name) })
}

func (t *CodeTree) read(name string) string {
	const maxKept = 2000
	content, known := t.kept[name]
	if !known {
		raw, _ := files.ReadFile(t.files, name, maxFileBytes) // What cannot be read holds nothing.
		content = string(text.Clean(raw))
	}
	if len(t.kept) < maxKept && len(content) < 32<<10 {
		t.kept[name] = content
	}
	return content
}

// HasWord reports whether content holds word with no letter directly before or after it.
func HasWord(content, word string) bool {
	isLetter := func(at int) bool { return at >= 0 && at < len(content) && unicode.IsLetter(rune(content[at])) }
	for from := 0; from < len(content); from++ {
		at := strings.Index(content[from:], word)
		if at < 0 {
			break
		}
		from += at
		if !isLetter(from-1) && !isLetter(from+len(word)) {
			return true
		}
	}
	return false
}
