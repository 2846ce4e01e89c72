package hooks

import (
	"path/filepath"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// placeOf works out every name that the client may have for the project's root, so that a file has one name.
func (c *call) placeOf() files.Place {
	at := files.Place{Cwd: c.event.Cwd}
	if c.project.Root == "" {
		return at
	}
	root := filepath.FromSlash(c.project.Root)
	at.Roots = []string{root}
	for _, start := range []string{c.Dir, at.Cwd} {
		if !files.IsAbsolute(at.Relative(start)) {
			continue
		}
		if alias := linkTo(root, start); alias != "" {
			at.Roots = append(at.Roots, alias)
		} else if !files.Exists(start) {
			// The client sees another file system, as from a container or from Windows into WSL.
			at.Roots = append(at.Roots, start)
		}
	}
	if c.project.IsHub() && c.hub.InWorktree() {
		at.Roots = append(at.Roots, c.hub.MainRoot)
	}
	return placeOfCall(c.project, at.Roots, at.Cwd)
}

// placeOfCall adds to the project's roots the worktree that a call started in, if the session has entered one.
func placeOfCall(p project.Project, roots []string, cwd string) files.Place {
	// A worktree often lies inside the main checkout, so the innermost root comes first.
	if worktree := worktreeEntered(filepath.FromSlash(p.Root), cwd); worktree != "" {
		roots = append([]string{worktree}, roots...)
	}
	return files.Place{Roots: roots, Cwd: cwd}
}

// worktreeEntered returns the other worktree of root's repository that cwd lies in, or "".
func worktreeEntered(root, cwd string) string {
	if root == "" || !filepath.IsAbs(cwd) {
		return ""
	}
	for dir := filepath.Clean(cwd); dir != root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, common := hub.GitDirs(dir); common != "" {
			if _, own := hub.GitDirs(root); files.Same(common, own) {
				return dir
			}
		}
	}
	return ""
}

// linkTo returns the folder at or above start that is root under another name, or "".
func linkTo(root, start string) string {
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Same(dir, root) {
			return dir
		}
	}
	return ""
}
