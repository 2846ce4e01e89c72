package knowledge

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/elliotchance/pie/v2"

	"hubsync/internal/hub"
	"hubsync/pipeline/internal/habits"
	"hubsync/pipeline/internal/rule"
)

// hubTree is what claims are checked against.
type hubTree struct {
	tracked, disk fs.FS
	root          string   // of the checkout, with forward slashes
	nested        []string // the folders of other repositories in the hub, whose files only the disk can show
	// ignored reports whether git would leave out a path, which may then exist on another machine only.
	ignored func(name string) bool
}

func treeOf(ctx context.Context, in *rule.Input) *hubTree {
	nested := pie.Filter(habits.Repositories(ctx, in), func(dir string) bool { return fs.ValidPath(dir) && dir != "." })
	ignored := func(name string) bool {
		if in.Hub.GitDir == "" {
			return false
		}
		// git refuses a path beyond a symbolic link. Such a path is outside the hub, so it counts as ignored too.
		rules, err := in.Git.IgnoreRules(ctx, []string{name, name + "/"})
		return err != nil || len(rules) > 0
	}
	return &hubTree{in.Files, in.Disk, filepath.ToSlash(in.Hub.Root), nested, ignored}
}

// checkClaim returns the verdict on a claim in a memory file, and for a stale one what is missing.
func (t *hubTree) checkClaim(file, claim string) (found verdict, missing []string) {
	for _, ref := range references(claim) {
		switch t.check(path.Dir(file), ref) {
		case stale:
			missing = append(missing, ref.String())
		case verified:
			found = verified
		}
	}
	if missing != nil {
		return stale, missing
	}
	return found, nil
}

func (t *hubTree) check(memoryDir string, ref reference) verdict {
	name := enter(ref.dir, ref.path)
	if inside, ok := strings.CutPrefix(name+"/", t.root+"/"); ok {
		name, ref.path = path.Clean(inside), "./"+inside
	}
	if isRooted(name) || strings.HasPrefix(name, "..") || placeholderPattern().MatchString(name+" "+ref.target) {
		return unknown
	}
	// People write paths relative to whichever folder they were in, so any of these places will do.
	bases := slices.Concat([]string{".", ".claude", memoryDir}, t.nested)
	for _, base := range bases {
		if t.lookUp(path.Join(base, name), ref.target) == verified {
			return verified
		}
	}
	couldBeNested := !t.hasFolderOf(name) &&
		slices.ContainsFunc(t.nested, func(repository string) bool { return !t.isCheckedOut(repository) })
	mayBeNoPath := ref.target == "" && !t.mustBePath(name, ref.path)
	if couldBeNested || mayBeNoPath || t.lookUp(path.Clean(name), ref.target) == unknown ||
		hub.Within(name, ".git") || name != "" && t.ignored(name) {
		return unknown
	}
	return stale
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
	info, err := fs.Stat(t.tracked, first)
	return err == nil && info.IsDir()
}

func (t *hubTree) isCheckedOut(repository string) bool {
	entries, _ := fs.ReadDir(t.disk, repository)
	return len(entries) > 0
}

// lookUp looks for a file, or for a make target in a folder.
func (t *hubTree) lookUp(name, target string) verdict {
	files := t.tracked
	if i := slices.IndexFunc(t.nested, func(repository string) bool { return hub.Within(name, repository) }); i >= 0 {
		files = t.disk
		if !t.isCheckedOut(t.nested[i]) {
			return unknown
		}
	}
	if target != "" {
		return readMakefile(files, name).check(target)
	}
	switch _, err := fs.Stat(files, name); {
	case err == nil:
		return verified
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrInvalid):
		return unknown
	}
	return stale
}
