package worktree

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"hubsync/internal/redact"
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

// NameProblem says why a path must not be published, or returns "". One file
// that Windows cannot check out would break every clone there.
func NameProblem(name string) string {
	// A hub's own patterns may match a date or a machine, and so every name.
	if new(redact.Redactor).Text(name) != name {
		return "its name holds what looks like a secret"
	}
	if !utf8.ValidString(name) {
		return "its name is not UTF-8"
	}
	for part := range strings.SplitSeq(name, "/") {
		at := strings.IndexFunc(part, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"|?*\`, r) })
		if at >= 0 {
			return fmt.Sprintf("Windows cannot check out a name with %q in it", part[at])
		}
		if strings.HasSuffix(part, ".") || strings.HasSuffix(part, " ") {
			return "Windows cannot check out a name that ends in a dot or a space"
		}
		if stem, _, _ := strings.Cut(part, "."); isDevice(strings.ToUpper(strings.TrimRight(stem, " "))) {
			return "Windows reserves the name " + stem
		}
	}
	return ""
}

func isDevice(stem string) bool {
	numbered := len(stem) == 4 && stem[3] >= '0' && stem[3] <= '9' && (stem[:3] == "COM" || stem[:3] == "LPT")
	return numbered || slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$", "GIT~1"}, stem)
}
