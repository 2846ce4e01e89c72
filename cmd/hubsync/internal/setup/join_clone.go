package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"hubsync/gitsync"
	"hubsync/internal/atomicfile"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/lockfile"
	"hubsync/internal/ondisk"
)

// findSource works out which hub is meant, and where its clone is or will be.
func (j *joiner) findSource(ctx context.Context, dir string) error {
	here, err := findFolder(ctx, dir, j.env)
	if err != nil {
		return err
	}
	current, err := hub.UserHub(j.env)
	if err != nil {
		return err
	}
	if !ondisk.Exists(current) {
		current = "" // a hub that is gone is in nobody's way
	}
	j.from = source{address: here.remote, branch: j.options.Branch, code: here}
	switch {
	case j.options.URL != "":
		base, _ := ondisk.Resolve(dir) // findFolder has seen that it exists
		j.from = source{address: absoluteAddress(j.options.URL, base), branch: j.options.Branch}
	case here.config.IsOn(hub.JoinedSetting):
		j.from.code = codeFolder{} // the hub's own clone is no project
	case ondisk.Exists(filepath.Join(here.root, hub.ConfigFile)):
		return hint.With(errors.New("this repository is a hub already"),
			"run `hubsync init --user` here to use it from any folder")
	case current != "" && here.config == nil:
		// Outside any code, join repairs or changes the set-up that the user has.
		joined, err := findFolder(ctx, current, j.env)
		if err != nil {
			return err
		}
		j.from = source{address: joined.remote, branch: j.options.Branch}
	case here.remote == "":
		return hint.With(fmt.Errorf("%s is not a repository with a remote named origin", here.root),
			"run this in a clone of your code, or name a repository for the hub: hubsync join URL")
	}

	root, exists := cloneFolder(ctx, j.env, j.from)
	if current != "" && !ondisk.Same(root, current) {
		return anotherHub(current)
	}
	j.Root, j.isNew = root, !exists
	if j.isNew && j.from.code.root != "" && j.from.isHubByDefault(ctx, j.env) {
		return hint.With(errors.New("this repository is a hub already, on its default branch"),
			"switch to that branch, run `git pull`, then `hubsync init --user`")
	}
	return nil
}

// isHubByDefault asks the remote whether its default branch is a hub, beside which join would begin a second fleet.
// The user's clone may be too old to know. A remote that does not answer is reported when the hub is fetched.
func (from source) isHubByDefault(ctx context.Context, env hub.Env) bool {
	scratch, err := os.MkdirTemp("", "hubsync-join")
	if err != nil {
		return false
	}
	defer os.RemoveAll(scratch)
	if from.initAt(ctx, scratch) != nil {
		return false
	}
	syncer, err := openOn(ctx, scratch, env, besideCode)
	if err != nil {
		return false
	}
	defer syncer.Close()
	branches, initial, err := syncer.RemoteBranches(ctx)
	wanted := cmp.Or(from.branch, besideCode)
	if err != nil || initial == "" || slices.Contains(branches, wanted) || syncer.FetchDefaultTip(ctx) != nil {
		return false
	}
	listed, _ := git.Repo{Dir: scratch}.Run(ctx, "ls-tree", "FETCH_HEAD", "--", hub.ConfigFile)
	return listed != ""
}

// openClone keeps other joins out until release is called. A dry run gets a scratch clone, which release removes.
func (j *joiner) openClone(ctx context.Context) (h *hub.Hub, release func(), err error) {
	root := j.Root
	if j.options.DryRun {
		root, err = os.MkdirTemp("", "hubsync-join")
		release = func() { _ = os.RemoveAll(root) }
	} else {
		release, err = lockfile.Lock(ctx, filepath.Join(j.env.DataDir(), "join.lock"), time.Minute)
	}
	if err != nil {
		return nil, nil, hint.With(err, "make %s writable, and run one `hubsync join` at a time", j.env.DataDir())
	}
	switch {
	case j.options.DryRun:
		err = j.makeClone(ctx, root)
	case !ondisk.Exists(root):
		err = j.makeCloneWhole(ctx)
	default:
		err = j.from.connect(ctx, root) // a token or a key may have changed
	}
	if err == nil {
		h, err = hub.Open(root, j.env)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return h, release, nil
}

// makeCloneWhole works beside the clone's place, so that a join that fails or is killed leaves no half of one.
func (j *joiner) makeCloneWhole(ctx context.Context) error {
	unfinished := j.Root + ".new"
	if err := errors.Join(os.RemoveAll(unfinished), os.Mkdir(unfinished, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(unfinished)
	if err := j.makeClone(ctx, unfinished); err != nil {
		return err
	}
	return os.Rename(unfinished, j.Root)
}

func (j *joiner) makeClone(ctx context.Context, root string) error {
	branch, err := j.from.fetchInto(ctx, root, j.env)
	if errors.Is(err, gitsync.ErrUnreachable) {
		return hint.With(err, "nothing was changed; check that `git ls-remote %s` works without asking for anything",
			withoutLogin(j.from.address))
	}
	if err != nil {
		return err
	}
	var settings struct {
		Remote, Branch string
		Archive        struct{ Dir string }
	}
	settings.Remote, settings.Branch = "origin", branch
	settings.Archive.Dir = fromHome(j.env, filepath.Join(j.env.DataDir(), archiveBeside(filepath.Base(j.Root))))
	local, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(root, hub.LocalConfigFile), local, 0o600)
}
