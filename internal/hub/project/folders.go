package project

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/base/files"
)

// matchCheckout tries a glob on the session's folder, and for a worktree on the repository's main folder too.
func (o origin) matchCheckout(glob string, at checkout) (base string, matches bool) {
	for _, dir := range []string{at.dir, at.root, at.main} {
		if base, matches := o.match(glob, dir, o.homeOf(at.dir)); matches {
			return base, true
		}
	}
	return "", false
}

// match is matchFolder, which on this machine also follows the links in the glob and ignores case where the disk does.
func (o origin) match(glob, dir, home string) (base string, matches bool) {
	if base, matches := matchFolder(glob, dir, home); matches || !o.here || dir == "" {
		return base, matches
	}
	for _, glob := range o.throughLinks(glob, home) {
		if base, matches := matchFolder(glob, dir, home); matches {
			return base, true
		}
		base, matches := matchFolder(strings.ToLower(glob), strings.ToLower(dir), "")
		if matches && ignoresCase(dir) {
			return dir[:min(len(base), len(dir))], true
		}
	}
	return "", false
}

// throughLinks returns the globs that one of this machine stands for, once the links in it are resolved.
func (o origin) throughLinks(glob, home string) []string {
	base, pattern := splitGlob(glob)
	if !o.here || base == "." {
		return []string{glob}
	}
	if base = expandHome(base, home); base == "" {
		return nil
	}
	globs := []string{path.Join(EscapeGlob(files.CleanPath(resolveLinks(base))), pattern)}
	// A wildcard may stand for a link too, as in ~/clients/*.
	if first, rest, _ := strings.Cut(pattern, "/"); first != "**" {
		names, _ := doublestar.Glob(os.DirFS(base), first)
		for _, name := range names {
			globs = append(globs, path.Join(EscapeGlob(files.CleanPath(resolveLinks(path.Join(base, name)))), rest))
		}
	}
	return globs
}

// resolveLinks returns a path of this machine without links. Of one that is gone, it resolves the part that is left.
func resolveLinks(dir string) string {
	if !filepath.IsAbs(dir) {
		return dir
	}
	dir = filepath.Clean(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	if parent := filepath.Dir(dir); parent != dir {
		return filepath.Join(resolveLinks(parent), filepath.Base(dir))
	}
	return dir
}

// ignoresCase asks the disk, by spelling the nearest folder that exists in the other case.
func ignoresCase(dir string) bool {
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		name := filepath.Base(dir)
		other := strings.ToUpper(name)
		if other == name {
			other = strings.ToLower(name)
		}
		if other != name && files.Exists(dir) {
			return files.Same(dir, filepath.Join(filepath.Dir(dir), other))
		}
	}
	return false
}

// EscapeGlob returns the glob that fits just this path. A backslash would be taken for a separator.
func EscapeGlob(dir string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]").Replace(dir)
}

// splitGlob returns the part before the first wildcard, or ".", and a pattern for the rest that covers subfolders.
func splitGlob(glob string) (base, pattern string) {
	return doublestar.SplitPattern(path.Join(strings.TrimSuffix(files.CleanPath(glob), "**"), "**"))
}

// matchFolder also returns the part of the glob before its first wildcard. A glob without one covers its subfolders.
func matchFolder(glob, dir, home string) (base string, matches bool) {
	if dir == "" {
		return "", false
	}
	base, pattern := splitGlob(glob)
	if base == "." {
		return "", doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(files.CleanPath(dir), "/"))
	}
	base = expandHome(base, home)
	if base == "" || !files.Holds(base, dir) {
		return "", false
	}
	rest := files.Place{Roots: []string{base}}.Relative(dir)
	if files.HasDrive(base) {
		pattern, rest = strings.ToLower(pattern), strings.ToLower(rest)
	}
	return base, doublestar.MatchUnvalidated(pattern, rest)
}

// expandHome makes absolute a path that starts with ~ or is relative to the home folder. It returns "" without a home.
func expandHome(dir, home string) string {
	rest := strings.TrimPrefix(dir, "~")
	switch {
	case dir == "":
		return ""
	case rest == dir && files.IsAbsolute(files.CleanPath(dir)):
		return files.CleanPath(dir)
	case home == "":
		return ""
	}
	return files.CleanPath(home + "/" + rest)
}
