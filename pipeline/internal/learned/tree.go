package learned

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"hubsync/internal/hub"
)

// hubTree is what claims are checked against.
type hubTree struct {
	Tracked, Disk fs.FS
	Root          string   // of the checkout, with forward slashes
	Nested        []string // the folders of other repositories in the hub, whose files only the disk can show
	// Ignored reports whether git would leave out a path, which may then exist on another machine only.
	Ignored func(name string) bool

	makefiles map[string]makefile
}

// Check returns the verdict on a claim in a memory file, and for a stale one what is missing.
func (t *hubTree) Check(file string, claim Claim) (verdict Verdict, missing []string) {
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

func (t *hubTree) check(memoryDir string, ref reference) Verdict {
	name := enter(ref.dir, ref.path)
	if inside, ok := strings.CutPrefix(name+"/", t.Root+"/"); ok {
		name, ref.path = path.Clean(inside), "./"+inside
	}
	if isRooted(name) || strings.HasPrefix(name, "..") || placeholderPattern().MatchString(name+" "+ref.target) {
		return Unknown
	}
	// People write paths from wherever they stood, so any of these places will do.
	bases := slices.Concat([]string{".", ".claude", memoryDir}, t.Nested)
	for _, base := range bases {
		if t.lookUp(path.Join(base, name), ref.target) == Verified {
			return Verified
		}
	}
	couldBeNested := !t.hasFolderOf(name) &&
		slices.ContainsFunc(t.Nested, func(repository string) bool { return !t.isCheckedOut(repository) })
	mayBeNoPath := ref.target == "" && !t.mustBePath(name, ref.path)
	if couldBeNested || mayBeNoPath || t.lookUp(path.Clean(name), ref.target) == Unknown ||
		hub.Within(name, ".git") || name != "" && t.Ignored(name) {
		return Unknown
	}
	return Stale
}

// mustBePath tells a missing file from origin/main, text/html, example.com/a.html or a bare word.
func (t *hubTree) mustBePath(name, written string) bool {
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

func (t *hubTree) hasFolderOf(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	info, err := fs.Stat(t.Tracked, first)
	return err == nil && info.IsDir()
}

func (t *hubTree) isCheckedOut(repository string) bool {
	entries, _ := fs.ReadDir(t.Disk, repository)
	return len(entries) > 0
}

// lookUp looks for a file, or for a make target in a folder.
func (t *hubTree) lookUp(name, target string) Verdict {
	files := t.Tracked
	if i := slices.IndexFunc(t.Nested, func(repository string) bool { return hub.Within(name, repository) }); i >= 0 {
		files = t.Disk
		if !t.isCheckedOut(t.Nested[i]) {
			return Unknown
		}
	}
	if target != "" {
		return t.makefileIn(files, name).check(target)
	}
	switch _, err := fs.Stat(files, name); {
	case err == nil:
		return Verified
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrInvalid):
		return Unknown
	}
	return Stale
}

func (t *hubTree) makefileIn(files fs.FS, dir string) makefile {
	if t.makefiles == nil {
		t.makefiles = map[string]makefile{}
	}
	if _, read := t.makefiles[dir]; !read {
		t.makefiles[dir] = readMakefile(files, dir)
	}
	return t.makefiles[dir]
}
