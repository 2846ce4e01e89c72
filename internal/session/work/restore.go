package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
)

// Restored is where the work is on this machine.
type Restored struct {
	Root   string
	Branch string // of a new worktree; "" if its HEAD is detached
	IsNew  bool   // no checkout was in that state already
	// Left names what this machine could not make as it was.
	Left []string
}

// MissingBase is a pushed commit that the work builds on, and that a repository cannot get.
type MissingBase struct{ Commit string }

func (m MissingBase) Error() string {
	return fmt.Sprintf("its base commit %.12s is missing from this repository, even after a fetch", m.Commit)
}

// fetchPatience is how long a remote may take to send the commits that the work builds on.
const fetchPatience = 2 * time.Minute

// worktree is one of a repository's checkouts.
type worktree struct{ root, head, branch string }

// Restore brings the work into a new worktree of the repository that dir lies in, unless one of its checkouts is in
// that state already. No checkout that exists is changed.
func (w Work) Restore(ctx context.Context, dir string, bundle []byte, rules Rules) (Restored, error) {
	repo := git.Repo{Dir: dir}
	trees, err := listWorktrees(ctx, repo)
	if err != nil {
		return Restored{}, errors.Join(ErrNoCheckout, err)
	}
	for _, tree := range trees {
		if (tree.head == w.Head || w.Head == "") && w.IsHeldBy(ctx, tree.root, rules) {
			return Restored{Root: tree.root}, nil
		}
	}
	if err := w.fetchBases(ctx, repo); err != nil {
		return Restored{}, err
	}
	if err := unbundle(ctx, repo, bundle); err != nil {
		return Restored{}, err
	}
	r := Restored{Branch: w.chooseBranch(ctx, repo, trees), IsNew: true}
	r.Root = freeFolder(trees[0].root, cmp.Or(r.Branch, fmt.Sprintf("%.8s", w.Head)))
	_, err = repo.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", r.Root, cmp.Or(w.Head, w.Snapshot))
	if err != nil {
		return Restored{}, err
	}
	tree := git.Repo{Dir: r.Root}
	if r.Left, err = w.checkOut(ctx, tree); err == nil {
		err = w.attach(ctx, tree, r.Branch)
	}
	if err != nil {
		_, kept := repo.Run(context.WithoutCancel(ctx), "worktree", "remove", "--force", r.Root)
		return Restored{}, errors.Join(err, kept)
	}
	return r, nil
}

// unbundle adds a bundle's objects to a repository, and no ref. Older versions of git read a bundle only from a file.
func unbundle(ctx context.Context, repo git.Repo, bundle []byte) error {
	file, err := os.CreateTemp("", "hubsync-*"+bundleExt)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(bundle)
	if err = errors.Join(err, file.Close()); err == nil {
		_, err = repo.Run(ctx, "bundle", "unbundle", file.Name())
	}
	return err
}

// listWorktrees returns the main one first.
func listWorktrees(ctx context.Context, repo git.Repo) (trees []worktree, err error) {
	listing, err := repo.Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.Lines(listing) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); key {
		case "worktree":
			trees = append(trees, worktree{root: filepath.FromSlash(value)})
		case "HEAD":
			trees[len(trees)-1].head = value
		case "branch":
			trees[len(trees)-1].branch = strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return trees, err
}

// fetchBases fetches from the remotes if the other machine has pushed or pulled since this one last did.
func (w Work) fetchBases(ctx context.Context, repo git.Repo) error {
	isMissing := func(commit string) bool {
		_, err := repo.Run(ctx, "cat-file", "-e", commit+"^{commit}")
		return err != nil
	}
	if !slices.ContainsFunc(w.Bases, isMissing) {
		return nil
	}
	fetching, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	// One remote may fail while another has the commits, so only the result counts.
	_, _ = repo.Run(fetching, "fetch", "--all", "--quiet", "--no-prune", "--no-auto-gc", "--no-recurse-submodules")
	if at := slices.IndexFunc(w.Bases, isMissing); at >= 0 {
		return hint.With(MissingBase{w.Bases[at]}, "fetch that commit here, and resume again")
	}
	return nil
}

// resumedSuffix ends the name of the branch that stands in for one that cannot be used.
const resumedSuffix = "-resumed"

// chooseBranch returns the session's branch, unless that is checked out or has commits that the work lacks.
func (w Work) chooseBranch(ctx context.Context, repo git.Repo, trees []worktree) string {
	if w.Branch == "" {
		return ""
	}
	isFree := func(branch string) bool {
		if slices.ContainsFunc(trees, func(tree worktree) bool { return tree.branch == branch }) {
			return false
		}
		tip, _ := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+branch) // "" if there is none
		return tip == "" || isAncestor(ctx, repo, tip, w.Head)
	}
	branch := w.Branch
	original, _, _ := strings.Cut(branch, resumedSuffix)
	for n := 1; !isFree(branch); n++ {
		branch = numbered(original+resumedSuffix, n)
	}
	return branch
}

func isAncestor(ctx context.Context, repo git.Repo, ancestor, commit string) bool {
	_, err := repo.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, n)
}

// freeFolder returns a new folder such as shop.worktrees/fix-login, beside the repository's main one.
func freeFolder(mainRoot, branch string) string {
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\<>|"`, r) {
			return '-'
		}
		return r
	}, branch)
	if strings.HasPrefix(filepath.Base(mainRoot), ".") && !files.Exists(filepath.Join(mainRoot, ".git")) {
		mainRoot = filepath.Dir(mainRoot) // a bare repository such as shop/.bare
	}
	for n := 1; ; n++ {
		if dir := filepath.Join(strings.TrimSuffix(mainRoot, ".git")+".worktrees", numbered(name, n)); !files.Exists(dir) {
			return dir
		}
	}
}

// checkOut fills an empty worktree with the files and the index.
func (w Work) checkOut(ctx context.Context, tree git.Repo) (left []string, err error) {
	if err := w.adoptLineEndings(ctx, tree); err != nil {
		return nil, err
	}
	if _, err := tree.Run(ctx, "-c", "core.sparseCheckout=false",
		"read-tree", "--reset", "-u", "--no-recurse-submodules", w.Snapshot); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := w.undoConversions(ctx, tree, root); err != nil {
		return nil, err
	}
	sizes, err := tree.Run(ctx, "cat-file", "commit", w.Snapshot)
	if err != nil {
		return nil, err
	}
	different, err := matchSizes(root, sizes)
	if err != nil {
		return nil, err
	}
	if len(different) > 0 {
		left = append(left, "the exact bytes of files that git converts: "+text.List(different, 5))
	}
	if _, err := root.Stat(".gitmodules"); err == nil {
		left = append(left, "the submodules' files, which `git submodule update --init` checks out")
	}
	if _, err := tree.Run(ctx, "-c", "core.sparseCheckout=false", "read-tree", w.Snapshot+"^"); err != nil {
		return nil, err
	}
	_, _ = tree.Run(ctx, "update-index", "-q", "--refresh") // it fails for each changed file
	return left, nil
}

// undoConversions rewrites the changed files that git has converted, since their blobs hold the bytes on the disk.
func (w Work) undoConversions(ctx context.Context, tree git.Repo, root *os.Root) error {
	output, err := tree.Do(ctx, git.Request{Args: []string{
		"diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", w.Snapshot + "^", w.Snapshot,
	}})
	if err != nil {
		return err
	}
	var names []string
	var hashes strings.Builder
	for pair := range slices.Chunk(git.Fields(output), 2) {
		// The fields are the old and the new mode, the old and the new hash, and the kind of change.
		if f := strings.Fields(pair[0]); f[1] == modeFile || f[1] == modeExecutable {
			names = append(names, pair[1])
			hashes.WriteString(f[3] + "\n")
		}
	}
	return eachBlob(ctx, tree, hashes.String(), func(_ string, content []byte) error {
		name := names[0]
		names = names[1:]
		return root.WriteFile(name, content, 0o644)
	})
}

// attach puts a worktree on a branch, which it creates or fast-forwards.
func (w Work) attach(ctx context.Context, tree git.Repo, branch string) error {
	if branch == "" {
		return nil
	}
	ref := "refs/heads/" + branch
	if w.Head != "" {
		if _, err := tree.Run(ctx, "update-ref", "-m", "hubsync sessions resume", ref, w.Head); err != nil {
			return err
		}
	}
	_, err := tree.Run(ctx, "symbolic-ref", "HEAD", ref)
	if err == nil && w.Upstream != "" && branch == w.Branch {
		_, _ = tree.Run(ctx, "branch", "--quiet", "--set-upstream-to", w.Upstream) // this clone may lack that remote
	}
	return err
}

// IsContinuedIn reports whether the checkout that dir lies in is on the work's branch, and has its commits.
func (w Work) IsContinuedIn(ctx context.Context, dir string) bool {
	repo := git.Repo{Dir: dir}
	branch, err := repo.Run(ctx, "branch", "--show-current")
	return err == nil && branch == w.Branch && (w.Head == "" || isAncestor(ctx, repo, w.Head, "HEAD"))
}
