package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hubsync/internal/hubpath"
)

// MatchFolder reports whether a folder of any machine fits one of the globs,
// as those of archive.exclude. home is that machine's, or "" if unknown.
func MatchFolder(globs []string, dir, home string) bool {
	home = cmp.Or(home, usualHome(dir))
	return slices.ContainsFunc(globs, func(glob string) bool {
		_, matches := matchFolder(glob, dir, home)
		return matches
	})
}

// matchFolder also returns the part of the glob before its first wildcard. A glob without one covers its subfolders.
func matchFolder(glob, dir, home string) (base string, matches bool) {
	if dir == "" {
		return "", false
	}
	base, pattern := doublestar.SplitPattern(path.Join(strings.TrimSuffix(hubpath.Clean(glob), "**"), "**"))
	if base == "." {
		return "", doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(hubpath.Clean(dir), "/"))
	}
	base = expandHome(base, home)
	if base == "" || !hubpath.Holds(base, dir) {
		return "", false
	}
	rest := hubpath.Place{Roots: []string{base}}.Relative(dir)
	if hubpath.HasDrive(base) {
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
	case rest == dir && hubpath.IsAbsolute(hubpath.Clean(dir)):
		return hubpath.Clean(dir)
	case home == "":
		return ""
	}
	return hubpath.Clean(home + "/" + rest)
}
