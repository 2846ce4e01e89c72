package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
	"hubsync/internal/hub/workqueue"
)

// findCurrent looks at the folder that join was started in, and at the hub that the user has.
// It returns that hub if it is a checkout of the user's own, made by `init`.
func (j *joiner) findCurrent(ctx context.Context, dir string) (checkout *hub.Hub, err error) {
	if j.here, err = findFolder(ctx, dir, j.env); err != nil {
		return nil, err
	}
	root, err := hub.UserHub(j.env)
	if err != nil {
		return nil, err
	}
	switch {
	case j.here.config.IsOn(hub.JoinedSetting):
		if !files.Exists(root) {
			root = j.here.root
		}
		j.here = codeFolder{} // a hub's clone is no project
	case j.options.URL == "" && files.Exists(filepath.Join(j.here.root, hub.ConfigFile)):
		return hub.Open(dir, j.env)
	}
	if !files.Exists(root) {
		return nil, nil // a hub that is gone is in nobody's way
	}
	h, err := hub.Open(root, j.env)
	if err != nil || !IsJoined(ctx, h) {
		return h, err
	}
	j.current = h
	return nil, nil
}

// findSource works out which hub is meant. Only a URL or a branch makes join begin a hub on a remote.
func (j *joiner) findSource(ctx context.Context, dir, scratch string) (err error) {
	var own source
	if j.current != nil {
		if own, err = sourceOf(ctx, j.current); err != nil {
			return err
		}
	}
	ofCode := source{address: j.here.remote, branch: j.options.Branch, login: j.here, isCode: true, listsCode: true}
	switch {
	case j.options.URL != "":
		base, _ := files.Resolve(dir) // findFolder has seen that it exists
		j.from = j.sourceAt(absoluteAddress(j.options.URL, base), own)
	case j.options.Branch != "" && j.here.remote != "":
		j.from = ofCode
	case j.options.Branch != "" && (j.current == nil || own.alone):
		return hint.With(errors.New("--branch names a branch of the code's remote, and this folder has none"),
			"run this in a clone of your code, or name a repository for the hub: hubsync join URL")
	case j.current != nil && !own.alone:
		j.from = own
		if project.SameRemote(own.address, j.here.remote) {
			j.from = ofCode // its token or key may have changed
			// The user may have come to agree to something else, so a project that was removed stays so.
			j.from.listsCode = nameIn(j.current.Requested, j.current.Machine, hub.Project{Remote: j.here.remote}) != ""
		}
		j.from.branch = cmp.Or(j.options.Branch, own.branch)
	default:
		ofCode.branch = besideCode
		found, err := j.findHubBesideCode(ctx, ofCode, scratch)
		if j.from = ofCode; !found {
			j.from = j.aloneSource(ctx)
		}
		return err
	}
	return nil
}

// sourceAt returns the source for a URL, given the one that the machine has so far.
func (j *joiner) sourceAt(address string, own source) source {
	from := source{address: address, branch: j.options.Branch, login: own.login.forAnotherRemote()}
	if project.SameRemote(address, own.address) {
		from.branch, from.login = cmp.Or(from.branch, own.branch), own.login
		from.login.remoteName = "origin"
	}
	if project.SameRemote(address, j.here.remote) {
		files, _ := os.ReadDir(j.here.root) // a folder that cannot be read shows no code
		from.login, from.isCode = j.here, slices.ContainsFunc(files, isWork)
	}
	if j.current != nil {
		for _, listed := range j.current.Requested.Projects {
			from.isCode = from.isCode || project.SameRemote(address, listed.Remote)
		}
	}
	return from
}

// aloneSource returns the hub on this machine: the one that it has, or had before `uninstall`, or a new one.
func (j *joiner) aloneSource(ctx context.Context) source {
	root := freeRoot(j.env, func(root string) bool { return !files.Exists(root) })
	for _, h := range j.clones(ctx) {
		if project.IsAlone(h) {
			root = h.Root
			break
		}
	}
	// A home folder may be a repository of dotfiles, and listing it would leave no session private.
	isProject := j.here.config != nil && len(j.here.warnIfHome(j.env, "")) == 0
	return source{address: root + bareSuffix, branch: aloneBranch, alone: true, listsCode: isProject}
}

// lookPatience is how long a bare join waits for the code's remote, which it can do without.
const lookPatience = 20 * time.Second

// findHubBesideCode reports whether a bare join should take the hub on a branch of the code's remote.
func (j *joiner) findHubBesideCode(ctx context.Context, code source, scratch string) (found bool, err error) {
	if code.address == "" {
		return false, nil
	}
	if err := code.initAt(ctx, scratch); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	remote, err := listRemote(limited, scratch, j.env)
	switch {
	case err != nil:
		j.notice(fmt.Sprintf("could not see whether %s has a hub: %v", withoutLogin(code.address), err),
			"if it has, run `hubsync join --branch %s` once it can be reached", besideCode)
		return false, ctx.Err()
	case !slices.Contains(remote.branches, besideCode) && j.current == nil:
		return false, cmp.Or(j.checkNotDeleted(ctx, besideCode), checkDefaultIsNoHub(limited, scratch, j.env, remote))
	case !slices.Contains(remote.branches, besideCode):
		return false, nil
	}
	if held, err := code.fetchBranch(ctx, scratch, j.env); err != nil || held != holdsHub {
		return false, err
	}
	if j.current == nil || j.holdsOnly(code.address) {
		return true, nil
	}
	// The user may have come for another reason, and this hub may be other people's.
	j.notice(withoutLogin(code.address)+" has a hub, and this machine keeps its own",
		"to add this machine's projects, lessons and items to that one, run `hubsync join --branch %s`", besideCode)
	return false, nil
}

// holdsOnly reports whether the current hub has no work item, and no project but the one with that remote.
func (j *joiner) holdsOnly(remote string) bool {
	for _, listed := range j.current.Requested.Projects {
		if !project.SameRemote(listed.Remote, remote) {
			return false
		}
	}
	items, _, err := workqueue.Read(j.current.WorkingTree())
	return err == nil && len(items) == 0
}

// checkNotDeleted fails if the code's clone remembers a hub on a branch that the remote no longer has.
func (j *joiner) checkNotDeleted(ctx context.Context, branch string) error {
	if j.here.config == nil {
		return nil
	}
	tracking := j.here.remoteName + "/" + branch
	if _, had, _ := (git.Repo{Dir: j.here.root}).FileAt(ctx, "refs/remotes/"+tracking, hub.ConfigFile); !had {
		return nil
	}
	address := withoutLogin(j.here.remote)
	return hint.With(fmt.Errorf("the branch %s of %s held a hub, and has been deleted", branch, address),
		"to bring it back, run `hubsync join %s --branch %s` on a machine that has joined it; if it has moved, "+
			"run `hubsync join URL` here; to begin anew, run `git branch -dr %s` first", address, branch, tracking)
}

// checkDefaultIsNoHub fails if the remote's default branch is a hub, beside which join would begin a second fleet.
// The user's clone may be too old to know. It leaves the scratch repository shallow.
func checkDefaultIsNoHub(ctx context.Context, scratch string, env hub.Env, remote listing) error {
	syncer, err := openOn(ctx, scratch, env, besideCode)
	if err != nil {
		return err
	}
	defer syncer.Close()
	if !slices.Contains(remote.branches, remote.initial) || syncer.FetchDefaultTip(ctx) != nil {
		return nil //nolint:nilerr // A remote that stops answering is reported when a hub is fetched from it.
	}
	if listed, _ := (git.Repo{Dir: scratch}).Run(ctx, "ls-tree", "FETCH_HEAD", "--", hub.ConfigFile); listed == "" {
		return nil
	}
	return hint.With(errors.New("this repository is a hub already, on its default branch"),
		"switch to that branch, run `git pull`, then `hubsync init --user`")
}

// isWork is false for the files that a hosting service puts in a new repository.
func isWork(file fs.DirEntry) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(file.Name()), ".")
	return !slices.Contains([]string{"", "README", "LICENSE"}, stem)
}

func (j *joiner) notice(message, next string, args ...any) {
	j.Notices = append(j.Notices, hint.Notice{Message: message, Next: fmt.Sprintf(next, args...)})
}
