package hub

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
)

// InWorktree reports whether this checkout is a linked worktree beside the clone's main one.
func (h *Hub) InWorktree() bool { return h.MainRoot != "" && h.MainRoot != h.Root }

// MainPath is Path in the main checkout, which holds the ignored files that all worktrees share.
func (h *Hub) MainPath(relative string) string {
	return filepath.Join(cmp.Or(h.MainRoot, h.Root), filepath.FromSlash(relative))
}

// GitDirs returns the git directories of the checkout at root, or "". It follows the pointer files
// of linked worktrees and submodules.
func GitDirs(root string) (gitDir, commonDir string) {
	gitDir = filepath.Join(root, ".git")
	if files.IsDir(gitDir) {
		return gitDir, gitDir
	}
	if !files.Exists(gitDir) {
		return "", ""
	}
	gitDir = follow(gitDir, "gitdir:", gitDir)
	return gitDir, follow(filepath.Join(gitDir, "commondir"), "", gitDir)
}

func follow(pointerFile, prefix, fallback string) string {
	content, err := os.ReadFile(pointerFile)
	if err != nil {
		return fallback
	}
	target := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(content), prefix)))
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(pointerFile), target)
}

// mainRoot returns the main checkout of the clone that root belongs to.
func mainRoot(root, gitDir, commonDir string) string {
	if gitDir == commonDir {
		return root
	}
	if filepath.Base(commonDir) == ".git" {
		return filepath.Dir(commonDir)
	}
	// A bare clone has only linked worktrees. The one that holds the clone's ignored files stands in.
	worktrees, _ := os.ReadDir(filepath.Dir(gitDir))
	for _, sign := range []string{LocalConfigFile, SessionsDir} {
		for _, worktree := range worktrees {
			pointer := filepath.Join(filepath.Dir(gitDir), worktree.Name(), "gitdir")
			other := filepath.Dir(follow(pointer, "", filepath.Join(root, ".git")))
			if files.Exists(filepath.Join(other, sign)) {
				return other
			}
		}
	}
	return root
}

// OnBranch asks git whether the hub's branch is checked out here. A hub outside git has no other.
func (h *Hub) OnBranch(ctx context.Context) (bool, error) {
	if h.GitDir == "" {
		return true, nil
	}
	head, err := git.Repo{Dir: h.Root}.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if git.Exited(err, 1) {
		return false, nil // detached
	}
	if err != nil {
		return false, err
	}
	branch := h.Config.Branch
	if h.branchAssumed {
		branch = h.defaultBranch(ctx, h.Config.Remote)
	}
	return head == "refs/heads/"+branch, nil
}

// AskGit ends NoGit, and completes a config that was loaded under it.
func (h *Hub) AskGit(ctx context.Context) {
	if h.NoGit && h.branchAssumed {
		h.Config.Branch, h.branchAssumed = h.defaultBranch(ctx, h.Config.Remote), false
	}
	h.NoGit = false
}

const usualBranch = "main"

// defaultBranch asks git which branch the remote had checked out when it was cloned.
func (h *Hub) defaultBranch(ctx context.Context, remote string) string {
	if h.GitDir == "" {
		return usualBranch
	}
	if h.remoteHead.remote != remote {
		prefix := "refs/remotes/" + remote + "/"
		// git fails for a remote that has named none.
		target, _ := git.Repo{Dir: h.Root}.Run(ctx, "symbolic-ref", "--quiet", prefix+"HEAD")
		h.remoteHead.remote, h.remoteHead.branch = remote, strings.TrimPrefix(target, prefix)
	}
	return cmp.Or(h.remoteHead.branch, usualBranch)
}
