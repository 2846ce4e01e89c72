package setup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// scratchFolder returns an empty folder, and keeps other joins out until release is called. The folder lies beside
// the clones and becomes one by a rename, so that a join that fails or is killed leaves no half of one.
func (j *joiner) scratchFolder(ctx context.Context) (folder string, release func(), err error) {
	if j.options.DryRun {
		folder, err = os.MkdirTemp("", "hubsync-join")
		return folder, func() { _ = os.RemoveAll(folder) }, err
	}
	unlock, err := files.Lock(ctx, filepath.Join(j.env.DataDir(), "join.lock"), time.Minute)
	if err != nil {
		return "", nil, hint.With(err, "make %s writable, and run one `hubsync join` at a time", j.env.DataDir())
	}
	folder = filepath.Join(j.env.DataDir(), "hub.new")
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)); err != nil {
		unlock()
		return "", nil, err
	}
	return folder, func() {
		_ = os.RemoveAll(folder)
		unlock()
	}, nil
}

// freeRoot returns the first name for a clone that isFree accepts. A clone stays after `uninstall`, since it may
// hold what was never published, and so the next hub may need another name.
func freeRoot(env hub.Env, isFree func(root string) bool) string {
	for n := 1; ; n++ {
		if root := filepath.Join(env.DataDir(), strings.TrimSuffix(fmt.Sprintf("hub-%d", n), "-1")); isFree(root) {
			return root
		}
	}
}

// archiveBeside names the archive's folder after the clone's. Outside the clone, no git command can delete it.
func archiveBeside(clone string) string { return "archive" + strings.TrimPrefix(clone, "hub") }

// clones returns the clones in the data folder, the user's present one first.
func (j *joiner) clones(ctx context.Context) (all []*hub.Hub) {
	if j.current != nil {
		all = append(all, j.current)
	}
	entries, _ := os.ReadDir(j.env.DataDir()) // there is none before the first join
	for _, entry := range entries {
		root := filepath.Join(j.env.DataDir(), entry.Name())
		isCurrent := j.current != nil && files.Same(root, j.current.Root)
		if isCurrent || !files.Exists(filepath.Join(root, hub.LocalConfigFile)) {
			continue
		}
		if h, err := hub.Open(root, j.env); err == nil && IsJoined(ctx, h) {
			all = append(all, h)
		}
	}
	return all
}

// chooseClone finds the clone that this machine has of the fetched hub, and any other hub to be added to that one.
func (j *joiner) chooseClone(ctx context.Context, fetched *hub.Hub) error {
	for _, h := range j.clones(ctx) {
		serves, moves, err := j.compare(ctx, h, fetched)
		if err != nil {
			return err
		}
		if serves {
			j.clone, j.moves = h, moves
			break
		}
	}
	switch {
	case j.clone != nil:
		j.Root = filepath.Join(j.env.DataDir(), filepath.Base(j.clone.Root))
	case j.from.alone:
		j.Root = strings.TrimSuffix(j.from.address, bareSuffix)
	default:
		j.Root = freeRoot(j.env, func(root string) bool { return !files.Exists(root) && !files.Exists(root+bareSuffix) })
	}
	return j.findFormer(ctx, fetched)
}

// compare reports whether an existing clone can be used for the fetched hub, and whether its remote must change first.
// A hub is known by its history, so a repository that was renamed is still the same hub.
func (j *joiner) compare(ctx context.Context, h, fetched *hub.Hub) (serves, moves bool, err error) {
	address := addressOf(ctx, h)
	samePlace := h.Config.Branch == j.from.branch &&
		(project.SameRemote(address, j.from.address) || files.Same(address, j.from.address))
	isAsked := j.options.URL != "" || j.options.Branch != ""
	ours, theirs := tipOf(ctx, h), tipOf(ctx, fetched)
	switch {
	case ours == "":
		return samePlace, false, nil
	case theirs == "" && samePlace:
		// The branch is gone. Unless the user asked for it by name, syncing says so.
		return true, isAsked || j.from.alone, nil
	case theirs == "":
		moves = h == j.current && !h.IsGuest() && !hasUnlistedProject(ctx, h)
		return moves, moves, nil
	}
	if err := copyCommit(ctx, h, fetched, ours); err != nil {
		return false, false, hint.With(err, "make `git fsck` pass in %s, or move that folder away", h.Root)
	}
	base, _ := git.Repo{Dir: fetched.Root}.Run(ctx, "merge-base", ours, theirs) // git fails for unrelated histories
	if samePlace {
		// Unrelated histories at one address have two causes. If the hub there lists this machine, its history was
		// rewritten, and the next sync asks what to do. If not, another machine began a new hub while the branch was
		// missing, and a join that names the address merges this clone into it.
		return base != "" || !isAsked && h == j.current || lists(ctx, fetched, h.Machine.Name), false, nil
	}
	moves = !j.from.alone && (base == ours || base == theirs && h == j.current && !h.IsGuest())
	return moves, moves, nil
}

// tipOf returns the hub's newest commit as it was last fetched, or "".
func tipOf(ctx context.Context, h *hub.Hub) string {
	syncer, err := gitsync.Open(ctx, h)
	if err != nil {
		return ""
	}
	defer syncer.Close()
	tip, _ := syncer.Newest()
	return tip.Commit
}

// hasCommit reports whether the hub's history, as it was last fetched, has the commit.
func hasCommit(ctx context.Context, h *hub.Hub, commit string) bool {
	_, err := git.Repo{Dir: h.Root}.Run(ctx, "merge-base", "--is-ancestor", commit, tipOf(ctx, h))
	return err == nil
}

// configAt returns the shared config in a commit of the hub. It is zero if there is none that loads.
func configAt(ctx context.Context, h *hub.Hub, commit string) hub.Config {
	var config hub.Config
	if content, found, _ := (git.Repo{Dir: h.Root}).FileAt(ctx, commit, hub.ConfigFile); found && commit != "" {
		if document, err := text.ParseYAML(content); err == nil {
			_ = document.Decode(&config)
		}
	}
	return config
}

func lists(ctx context.Context, h *hub.Hub, machine string) bool {
	_, listed := configAt(ctx, h, tipOf(ctx, h)).Lookup(machine)
	return listed
}

// openClone makes, moves or reconnects the clone at j.Root.
func (j *joiner) openClone(ctx context.Context, fetched *hub.Hub) (*hub.Hub, error) {
	var err error
	if j.from.alone {
		err = createBare(ctx, j.from.address)
	}
	switch {
	case err != nil:
	case j.clone == nil:
		err = j.placeClone(ctx, fetched.Root)
	case j.moves:
		err = j.move(ctx, fetched)
	default:
		err = j.from.connect(ctx, j.Root) // a token or a key may have changed
	}
	if err == nil && j.former != nil {
		err = j.beginMerge(ctx)
	}
	if err != nil {
		return nil, err
	}
	return hub.Open(j.Root, j.env)
}

// createBare leaves a repository that is there as it is, and completes one that was begun.
func createBare(ctx context.Context, folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	_, err := git.Repo{Dir: folder}.Run(ctx, "-c", "init.defaultBranch="+aloneBranch, "init", "--quiet", "--bare")
	return err
}

// placeClone gives the scratch repository its local config, and makes it the clone.
// It inherits a former hub's local config, and with it the archive.
func (j *joiner) placeClone(ctx context.Context, scratch string) error {
	archive := filepath.Join(j.env.DataDir(), archiveBeside(filepath.Base(j.Root)))
	if j.former != nil {
		archive = j.former.ArchivePath()
		content, err := readOptional(j.former, hub.LocalConfigFile)
		if err == nil {
			err = files.Write(filepath.Join(scratch, hub.LocalConfigFile), content, 0o600)
		}
		if err == nil {
			_, err = git.Repo{Dir: scratch}.Run(ctx, "config", formerSetting, j.former.Root)
		}
		if err != nil {
			return err
		}
	}
	err := errors.Join(setLocal(scratch, "origin", "remote"), setLocal(scratch, j.from.branch, "branch"),
		setLocal(scratch, fromHome(j.env, archive), "archive", "dir"))
	if err != nil {
		return err
	}
	return os.Rename(scratch, j.Root)
}

// setLocal sets a key in the local config of the clone at root.
func setLocal(root string, value any, key ...string) error {
	return files.Update(filepath.Join(root, hub.LocalConfigFile), math.MaxInt32, 0o600,
		func(content []byte) ([]byte, error) { return text.SetYAML(content, key, value) })
}

// describeRoute adds to the result what becomes of the clone.
func (j *joiner) describeRoute(ctx context.Context) {
	switch {
	case j.clone == nil && j.from.alone:
		j.Changes = append(j.Changes, Change{j.Root, "keep a hub on this machine"})
	case j.clone == nil:
		j.Changes = append(j.Changes, Change{j.Root, "keep a clone of the hub"})
	case j.moves:
		j.Changes = append(j.Changes, Change{j.Root, "keep the hub on the branch " + j.Branch + " of " + j.Remote})
	}
	if j.former != nil {
		j.Changes = append(j.Changes, Change{j.former.Root, "leave this hub, and keep its folder"})
	}
	if j.moves && len(j.clone.Requested.Fleet()) > 1 && !project.SameRemote(addressOf(ctx, j.clone), j.from.address) {
		j.notice("the other machines may still use the hub's former address",
			"run `hubsync join %s --branch %s` on each", j.Remote, j.Branch)
	}
}
