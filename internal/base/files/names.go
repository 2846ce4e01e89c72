package files

import (
	"fmt"
	"slices"
	"strings"
)

// WindowsNameProblem says why Windows cannot have a path with forward slashes, or returns "".
func WindowsNameProblem(name string) string {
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
