package claims

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"hubsync/internal/hub"
	"hubsync/internal/text"
)

// Tree is what claims are checked against.
type Tree struct {
	tracked, disk fs.FS
	root          string
	nested        []string
	ignored       gitignore.Matcher
	makefiles     map[string]makefile
}

// NewTree returns the tree of the hub at root. Nested lists the folders of
// other repositories inside it, whose files only the disk can show.
func NewTree(tracked, disk fs.FS, root string, nested []string) *Tree {
	var patterns []gitignore.Pattern
	rules, _ := fs.ReadFile(tracked, ".gitignore") // Without one, nothing is ignored.
	for line := range strings.Lines(string(text.Clean(rules))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	return &Tree{tracked, disk, filepath.ToSlash(root), nested, gitignore.NewMatcher(patterns), map[string]makefile{}}
}

// Check returns the verdict on a claim in a memory file, and for a stale one what is missing.
func (t *Tree) Check(file string, claim Claim) (verdict Verdict, missing []string) {
	for _, ref := range references(claim.Text) {
		switch t.check(path.Dir(file), ref) {
		case Stale:
			missing = append(missing, ref.String())
		case Verified:
			verdict = Verified
		}
	}
	if missing != nil {
		return Stale, missing
	}
	return verdict, nil
}

func (t *Tree) check(memoryDir string, ref reference) Verdict {
	name := enter(ref.dir, ref.path)
	if inside, ok := strings.CutPrefix(name+"/", t.root+"/"); ok {
		name, ref.path = path.Clean(inside), "./"+inside
	}
	if isRooted(name) || strings.HasPrefix(name, "..") || placeholderPattern().MatchString(name+" "+ref.target) {
		return Unknown
	}
	// People write paths from wherever they stood, so any of these places will do.
	bases := slices.Concat([]string{".", ".claude", memoryDir}, t.nested)
	verdict := Stale
	for _, base := range bases {
		switch t.lookUp(path.Join(base, name), ref.target) {
		case Verified:
			return Verified
		case Unknown:
			if base == "." || !t.hasFolderOf(name) && slices.Contains(t.nested, base) && !t.isCheckedOut(base) {
				verdict = Unknown
			}
		}
	}
	if ref.target == "" && !t.mustBePath(name, ref.path) {
		return Unknown
	}
	return verdict
}

// mustBePath tells a missing file from origin/main, text/html, example.com/a.html or a bare word.
func (t *Tree) mustBePath(name, written string) bool {
	first, _, _ := strings.Cut(name, "/")
	extension := path.Ext(name)
	switch {
	case !strings.Contains(written, "/"):
		return false
	case strings.HasPrefix(written, "./") || t.hasFolderOf(name):
		return true
	case strings.LastIndex(first, ".") > 0:
		return false
	}
	return strings.HasSuffix(written, "/") && first != name || len(extension) > 1 && unicode.IsLetter(rune(extension[1]))
}

func (t *Tree) hasFolderOf(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	info, err := fs.Stat(t.tracked, first)
	return err == nil && info.IsDir()
}

func (t *Tree) isCheckedOut(repository string) bool {
	entries, _ := fs.ReadDir(t.disk, repository)
	return len(entries) > 0
}

// lookUp looks for a file, or for a make target in a folder.
func (t *Tree) lookUp(name, target string) Verdict {
	files, absent := t.tracked, Stale
	parts := strings.Split(name, "/")
	if i := slices.IndexFunc(t.nested, func(repository string) bool { return hub.Within(name, repository) }); i >= 0 {
		if files = t.disk; !t.isCheckedOut(t.nested[i]) {
			return Unknown
		}
	} else if parts[0] == ".git" || t.ignored.Match(parts, true) {
		// What git does not carry may exist on another machine only.
		files, absent = t.disk, Unknown
	}
	if target != "" {
		if verdict := t.makefileIn(files, name).check(target); verdict != Stale {
			return verdict
		}
		return absent
	}
	switch _, err := fs.Stat(files, name); {
	case err == nil:
		return Verified
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrInvalid):
		return Unknown
	}
	return absent
}

func (t *Tree) makefileIn(files fs.FS, dir string) makefile {
	if _, read := t.makefiles[dir]; !read {
		t.makefiles[dir] = readMakefile(files, dir)
	}
	return t.makefiles[dir]
}
