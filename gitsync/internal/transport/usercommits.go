package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hubsync/gitsync/internal/objects"
	"hubsync/internal/base/git"
	"hubsync/internal/base/text"
)

// OtherPushRemote returns the remote to which `git push` sends the branch, or "" if that is the hub's.
func (r Remote) OtherPushRemote() string {
	branch := "branch." + r.Hub.Config.Branch
	name := cmp.Or(r.Config.Get(branch+".pushremote"), r.Config.Get("remote.pushdefault"), r.Config.Get(branch+".remote"))
	if name == r.name() {
		return ""
	}
	return name
}

// PushObjection says why `git push` would not send the branch, which is checked out, to the hub's, or returns "".
func (r Remote) PushObjection(ctx context.Context) (string, error) {
	if r.Config.Get("push.recursesubmodules") == "only" {
		return "`git push` sends only submodules here", nil
	}
	if !r.mayRedirectPushes() {
		return "", nil
	}
	// The rules for choosing a destination are many, so git is asked. The real push runs the hooks.
	report, err := executable{r}.run(ctx, "",
		"push", "--dry-run", "--porcelain", "--no-verify", "--no-signed", "--recurse-submodules=no", r.name())
	failure, failed := errors.AsType[*git.Error](err)
	if err != nil && !failed {
		return "", err
	}
	var destinations []string
	for line := range strings.Lines(report) {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			if from, to, _ := strings.Cut(fields[1], ":"); from == r.BranchRef() || from == "HEAD" {
				destinations = append(destinations, to)
			}
		}
	}
	switch {
	case slices.Contains(destinations, r.BranchRef()):
		return "", nil
	case len(destinations) > 0:
		return "`git push` sends them to " + text.List(destinations, 3), nil
	case failed && report == "":
		return fmt.Sprintf("`git push` refuses them (%s)", text.Cut(essence(failure.Stderr), 200)), nil
	}
	return "`git push` does not send this branch", nil
}

func (r Remote) mayRedirectPushes() bool {
	upstream := r.Config.Get("branch." + r.Hub.Config.Branch + ".merge")
	return r.Config.Get("remote."+r.name()+".push") != "" ||
		!slices.Contains([]string{"", r.BranchRef()}, upstream) ||
		!slices.Contains([]string{"", "simple", "current", "upstream"}, r.Config.Get("push.default"))
}

// PushUsersCommits is the transport's Push, with the check of submodules that the user's own `git push` would make.
func (r Remote) PushUsersCommits(ctx context.Context, via Transport, tip, commit objects.Hash) error {
	checks := r.Config.IsOn("submodule.recurse")
	if r.Config.Get("push.recursesubmodules") != "" {
		checks = r.Config.IsOn("push.recursesubmodules")
	}
	if !checks {
		return via.Push(ctx, tip, commit)
	}
	// Where git would push a submodule first, that is left to the user: it is another repository.
	return executable{r}.push(ctx, commit, "check")
}
