package project

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// checkout is the working tree that a session's folder lies in. Its paths have forward slashes.
type checkout struct {
	dir         string // the session's folder, with links resolved if it is on this machine
	typed       string // the same, as the session spelled it
	name        string // shared by all worktrees of the repository
	root        string
	rootIsGuess bool     // the session may have started in a subfolder
	main        string   // for a worktree, the repository's main folder, if known
	gitDir      string   // the one that worktrees share; "" unless the checkout was found on disk
	remotes     []string // their URLs
}

// findCheckout looks on this machine's disk. A submodule counts as part of the repository around it.
func findCheckout(dir string) (_ checkout, found bool) {
	if !filepath.IsAbs(dir) {
		return checkout{}, false
	}
	for root := filepath.Clean(dir); root != filepath.Dir(root); root = filepath.Dir(root) {
		own, common := hub.GitDirs(root)
		if own == "" || own == common && isSubmodule(root, own) {
			continue
		}
		at := checkout{dir: files.CleanPath(dir), root: files.CleanPath(root), gitDir: common, remotes: remotesIn(common)}
		if own != common {
			at.main = mainFolder(common)
		} else if !files.Exists(dir) {
			at.adoptRemovedWorktree()
		}
		at.name = path.Base(at.root)
		if at.main != "" {
			at.name = path.Base(at.main)
		}
		return at, true
	}
	return checkout{}, false
}

// adoptRemovedWorktree keeps the file names of a worktree that lay inside the checkout and is gone.
func (c *checkout) adoptRemovedWorktree() {
	if guess := guessCheckout(c.dir); guess.main == c.root {
		c.root, c.main = guess.root, guess.main
	}
}

func isSubmodule(root, gitDir string) bool {
	return gitDir != filepath.Join(root, ".git") && strings.Contains(filepath.ToSlash(gitDir), "/modules/")
}

// mainFolder turns app/.git, app/.bare and a bare app.git alike into app.
func mainFolder(commonDir string) string {
	dir := files.CleanPath(commonDir)
	if strings.HasPrefix(path.Base(dir), ".") {
		return path.Dir(dir)
	}
	return strings.TrimSuffix(dir, ".git")
}

// guessCheckout goes by the path alone, for a folder that is gone or on another
// machine. It knows where the common tools put their worktrees.
func guessCheckout(dir string) checkout {
	dir = files.CleanPath(dir)
	parts := strings.Split(dir, "/")
	upTo := func(end int) string { return strings.Join(parts[:end], "/") }
	for i := 1; i < len(parts)-1; i++ {
		parent, folder, below := parts[i-1], parts[i], parts[i+1:]
		beside, isBeside := strings.CutSuffix(folder, "worktrees")
		beside = strings.TrimRight(beside, ".-_")
		switch {
		case isAgentsPool(parent, folder) && len(below) > 1: // POOL/ID/REPO
			return checkout{dir: dir, name: below[1], root: upTo(i + 3)}
		case isPool(upTo(i), folder) && len(below) > 1: // POOL/REPO/NAME
			return checkout{dir: dir, name: below[0], root: upTo(i + 3)}
		case folder == "worktrees" && strings.HasPrefix(parent, ".") && i > 1: // REPO/.claude/worktrees/NAME
			return checkout{dir: dir, name: parts[i-2], root: upTo(i + 2), main: upTo(i - 1)}
		case isBeside && beside == "", folder == ".trees", folder == ".conductor": // REPO/.worktrees/BRANCH
			// A branch may have slashes in its name, so the session's own folder is the best guess at the root.
			return checkout{dir: dir, name: parent, root: dir, main: upTo(i)}
		case isBeside: // REPO.worktrees/BRANCH
			return checkout{dir: dir, name: beside, root: dir, main: upTo(i) + "/" + beside}
		}
	}
	if len(parts) < 2 || parts[len(parts)-1] == "" {
		// Below the top of a disk, a relative path would be as telling as an absolute one.
		return checkout{dir: dir, name: dir}
	}
	return checkout{dir: dir, name: path.Base(dir), root: dir, rootIsGuess: true}
}

// isAgentsPool reports whether a folder is where an agent makes worktrees, inside its home folder called parent.
func isAgentsPool(parent, folder string) bool {
	return slices.ContainsFunc(transcript.Agents(), func(agent *transcript.Agent) bool {
		return agent.Worktrees == folder && agent.Home.Default == parent
	})
}

// isPool reports whether a folder holds the worktrees of many repositories, as ~/.cursor/worktrees does.
func isPool(parent, folder string) bool {
	if folder == "workspaces" {
		return path.Base(parent) == "conductor"
	}
	if strings.HasPrefix(path.Base(parent), ".") {
		parent = path.Dir(parent)
	}
	hidden := strings.HasPrefix(folder, ".") && strings.HasSuffix(folder, "worktrees")
	return (folder == "worktrees" || hidden) && parent == usualHome(parent)
}
