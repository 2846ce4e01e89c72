package worktree

import (
	"path"
	"slices"
	"strings"
)

// IsScratch reports whether a path below the state folder is one machine's own:
// hidden, like .recent_edits, or temporary.
func IsScratch(name string) bool {
	folder, base := path.Split(strings.ToLower(name))
	switch {
	case strings.Contains(folder, "/."):
		return true
	case base == ".gitkeep", base == ".keep", base == ".gitignore":
		return false
	}
	return strings.ContainsAny(base[:1], ".#~") || strings.HasSuffix(base, "~") ||
		strings.HasPrefix(base, "tmp.") || strings.Contains(base, ".tmp.") || base == "thumbs.db" || base == "desktop.ini" ||
		slices.Contains([]string{".tmp", ".temp", ".swp", ".swo", ".bak", ".orig", ".rej", ".lock", ".part", ".pid"},
			path.Ext(base))
}
