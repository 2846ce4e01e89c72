package hooks

import (
	"os"
	"path/filepath"

	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
)

// placeOf works out what the client calls the hub's root, having found the hub from dir.
func placeOf(h *hub.Hub, dir, cwd string) hubpath.Place {
	at := hubpath.Place{Roots: []string{h.Root}, Cwd: cwd}
	for _, start := range []string{dir, cwd} {
		if !hubpath.IsAbsolute(at.Relative(start)) {
			continue
		}
		if alias := linkTo(h.Root, start); alias != "" {
			at.Roots = append(at.Roots, alias)
		} else if _, err := os.Stat(start); err != nil {
			// The client sees another file system, as from a container or from Windows into WSL.
			at.Roots = append(at.Roots, start)
		}
	}
	return at
}

// linkTo returns the folder at or above start that is root under another name, or "".
func linkTo(root, start string) string {
	want, err := os.Stat(root)
	for dir := start; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
			return dir
		}
	}
	return ""
}
