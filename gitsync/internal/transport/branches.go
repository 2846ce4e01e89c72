package transport

import (
	"context"
	"os"
	"strings"

	"hubsync/internal/base/git"
)

// Branches returns the remote's branches, and the one that a clone of it would be on. That one need not exist yet.
func (r Remote) Branches(ctx context.Context) (names []string, initial string, err error) {
	e := executable{r}
	listing, err := e.run(ctx, "", "ls-remote", "--symref", r.name(), "HEAD", "refs/heads/*")
	if err != nil {
		return nil, "", e.readFailure(err)
	}
	for line := range strings.Lines(listing) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			names = append(names, name)
		} else if ref == "HEAD" && strings.HasPrefix(value, "ref: ") {
			initial = strings.TrimPrefix(value, "ref: refs/heads/")
		}
	}
	if len(names) == 0 {
		initial, err = e.unbornBranch(ctx)
	}
	return names, initial, err
}

// unbornBranch clones an empty remote, which is the only way to learn what it will call its first branch.
func (e executable) unbornBranch(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp("", "hubsync-empty")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	address := e.Config.Get("remote." + e.name() + ".url")
	if _, err := e.run(ctx, "", "clone", "--quiet", "--no-checkout", "--", address, scratch); err != nil {
		return "", e.readFailure(err)
	}
	return git.Repo{Dir: scratch}.Run(ctx, "symbolic-ref", "--short", "HEAD")
}

// FetchDefaultTip makes FETCH_HEAD the newest commit of the remote's default branch, without its history and, if the
// server can leave them out, its files. The repository is then shallow, so it should be a scratch one.
func (r Remote) FetchDefaultTip(ctx context.Context) error {
	e := executable{r}
	_, err := e.run(ctx, "", "fetch", "--progress", "--no-tags", "--depth=1", "--filter=blob:none", r.name(), "HEAD")
	if err != nil {
		return e.readFailure(err)
	}
	return nil
}
