package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/gitsync"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

const (
	// besideCode is the usual branch of a hub that shares its repository with code.
	besideCode = "hubsync"

	// A hub on one machine alone is a bare repository, named like its clone with bareSuffix.
	bareSuffix  = ".git"
	aloneBranch = "main"
)

// source is where a joined hub comes from.
type source struct {
	address string
	branch  string     // "" until it is chosen
	login   codeFolder // a repository that can log in there, or zero

	alone      bool // it is the bare repository on this machine
	isCode     bool // it is known to be a project's remote
	besideCode bool // the hub is not on the default branch
	listsCode  bool // join lists the repository that it was started in
}

// IsJoined reports whether the hub is a clone that hubsync keeps for `join`.
func IsJoined(ctx context.Context, h *hub.Hub) bool {
	return settingsOf(ctx, h).IsOn(hub.JoinedSetting)
}

// settingsOf returns git's settings in a hub. One that git cannot open has none.
func settingsOf(ctx context.Context, h *hub.Hub) git.Config {
	config, _ := git.Repo{Dir: h.Root}.Config(ctx)
	return config
}

// addressOf returns the hub's remote as git has it, perhaps with a password.
func addressOf(ctx context.Context, h *hub.Hub) string {
	return settingsOf(ctx, h).Get("remote." + h.Config.Remote + ".url")
}

// sourceOf returns where a joined hub comes from now.
func sourceOf(ctx context.Context, h *hub.Hub) (source, error) {
	clone, err := findFolder(ctx, h.Root, h.Env)
	return source{address: clone.remote, branch: h.Config.Branch, login: clone, alone: project.IsAlone(h)}, err
}

// fetchSource makes scratch a repository that has fetched the hub's branch and no other, and settles which that is.
func (j *joiner) fetchSource(ctx context.Context, scratch string) (*hub.Hub, error) {
	err := j.from.initAt(ctx, scratch)
	switch {
	case err != nil:
	case !j.from.alone:
		err = j.fetchRemote(ctx, scratch)
	case files.Exists(j.from.address):
		_, err = j.from.fetchBranch(ctx, scratch, j.env)
	default:
		err = trackBranch(ctx, git.Repo{Dir: scratch}, j.from.branch)
	}
	j.Remote, j.Branch, j.Alone = withoutLogin(j.from.address), j.from.branch, j.from.alone
	if errors.Is(err, gitsync.ErrUnreachable) {
		err = hint.With(err, "nothing was changed; check that `git ls-remote %s` works without asking for anything. "+
			"If the repository has been renamed, run `hubsync join URL`", j.Remote)
	}
	if err != nil {
		return nil, err
	}
	return locateOn(scratch, j.env, j.from.branch)
}

func (j *joiner) fetchRemote(ctx context.Context, scratch string) error {
	from := &j.from
	remote, err := listRemote(ctx, scratch, j.env)
	if err != nil {
		return err
	}
	address, isNamed := withoutLogin(from.address), from.branch != ""
	from.branch = cmp.Or(from.branch, remote.usualBranch())
	from.besideCode = from.branch != remote.initial && (len(remote.branches) > 0 || from.isCode)
	held, err := from.fetchBranch(ctx, scratch, j.env)
	switch {
	case err != nil || held == holdsHub:
		return err
	case from.isCode && len(remote.branches) == 0:
		return hint.With(fmt.Errorf("%s is empty, so the hub would become the code's default branch", address),
			"push your code first, or name a repository of the hub's own: hubsync join URL")
	case !isNamed && (held == holdsWork || from.isCode):
		return hint.With(fmt.Errorf("%s holds code, and everyone who can read that could read the hub", address),
			"name a repository of the hub's own, or add `--branch %s` to keep the hub on a branch beside the code",
			besideCode)
	case held == holdsWork || held == holdsReadme && from.isCode:
		return hint.With(fmt.Errorf("the branch %s of %s holds other work than a hub", from.branch, address),
			"name a new branch with --branch, or a repository of the hub's own")
	case held == holdsNothing && from.isCode && j.current == nil:
		if err := cmp.Or(j.checkNotDeleted(ctx, from.branch), checkDefaultIsNoHub(ctx, scratch, j.env, remote)); err != nil {
			return err
		}
		return cmp.Or(from.initAt(ctx, scratch), trackBranch(ctx, git.Repo{Dir: scratch}, from.branch))
	}
	return nil
}

// listing is a remote's branches, and the one that a clone of it would be on.
type listing struct {
	branches []string
	initial  string
}

func listRemote(ctx context.Context, root string, env hub.Env) (remote listing, err error) {
	syncer, err := openOn(ctx, root, env, besideCode)
	if err != nil {
		return remote, err
	}
	defer syncer.Close()
	remote.branches, remote.initial, err = syncer.RemoteBranches(ctx)
	if remote.initial == "" && len(remote.branches) == 1 {
		remote.initial = remote.branches[0]
	}
	return remote, err
}

// usualBranch returns where a hub is, or will be, if the user names no branch.
func (l listing) usualBranch() string {
	if slices.Contains(l.branches, besideCode) {
		return besideCode
	}
	return cmp.Or(l.initial, besideCode)
}

// initAt makes root a new repository whose remote is the source.
func (from source) initAt(ctx context.Context, root string) error {
	if err := os.RemoveAll(filepath.Join(root, ".git")); err != nil {
		return err
	}
	if _, err := (git.Repo{Dir: root}).Run(ctx, "init", "--quiet"); err != nil {
		return err
	}
	return from.connect(ctx, root)
}

// connect gives the repository at root its remote, and the means to log in there.
func (from source) connect(ctx context.Context, root string) error {
	repo := git.Repo{Dir: root}
	inherited, err := repo.Config(ctx)
	if err != nil {
		return err
	}
	settings := from.login.loginSettings(inherited)
	settings[hub.JoinedSetting] = []string{"true"}
	if err := configure(ctx, repo, settings); err != nil {
		return err
	}
	// The address comes last, so that a join that is killed while it moves the hub does so again.
	return configure(ctx, repo, git.Config{"remote.origin.url": {from.address}})
}

// configure gives each key exactly its values in the repository's own config.
func configure(ctx context.Context, repo git.Repo, settings git.Config) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		action := "--replace-all"
		for _, value := range settings[key] {
			if _, err := repo.Run(ctx, "config", action, key, value); err != nil {
				return err
			}
			action = "--add"
		}
	}
	return nil
}

// remoteSettings are the keys below remote.NAME that say how to reach it.
func remoteSettings() []string { return []string{"pushurl", "proxy", "uploadpack", "receivepack"} }

// loginSettings are how this repository reaches its remote and signs its commits, where that differs
// from what any clone inherits. With them, the hub's clone can push wherever this one can.
func (c codeFolder) loginSettings(inherited git.Config) git.Config {
	settings := git.Config{}
	for key, values := range c.config {
		section, _, _ := strings.Cut(key, ".")
		ofRemote, isOfRemote := strings.CutPrefix(key, "remote."+c.remoteName+".")
		switch {
		case slices.Equal(values, inherited[key]):
		case isOfRemote && slices.Contains(remoteSettings(), ofRemote):
			settings["remote.origin."+ofRemote] = values
		case slices.Contains([]string{"credential", "http", "url", "ssh", "user", "gpg"}, section),
			slices.Contains([]string{"core.sshcommand", "core.askpass", "commit.gpgsign"}, key):
			settings[key] = values
		}
	}
	return settings
}

// boundSettings are the keys of a clone that are meant for its present remote. The header may hold a token.
func boundSettings() []string {
	keys := []string{"http.extraheader"}
	for _, key := range remoteSettings() {
		keys = append(keys, "remote.origin."+key)
	}
	return keys
}

// forAnotherRemote returns a clone's settings without boundSettings.
func (c codeFolder) forAnotherRemote() codeFolder {
	c.config = maps.Clone(c.config)
	for _, key := range boundSettings() {
		delete(c.config, key)
	}
	return c
}

// trackBranch makes the branch the repository's HEAD, and the only one that it fetches.
func trackBranch(ctx context.Context, repo git.Repo, branch string) error {
	ref := "refs/heads/" + branch
	if _, err := repo.Run(ctx, "symbolic-ref", "HEAD", ref); err != nil {
		return hint.With(fmt.Errorf("%q is not the name of a git branch", branch), "name another with --branch")
	}
	return configure(ctx, repo, git.Config{
		"remote.origin.fetch":          {"+" + ref + ":refs/remotes/origin/" + branch},
		"remote.origin.tagOpt":         {"--no-tags"},
		"branch." + branch + ".remote": {"origin"},
		"branch." + branch + ".merge":  {ref},
	})
}

// holding is what a branch was found to hold.
type holding int

const (
	holdsNothing holding = iota // there is no such branch
	holdsReadme                 // only what a hosting service puts in a new repository
	holdsWork
	holdsHub
)

func (from source) fetchBranch(ctx context.Context, root string, env hub.Env) (holding, error) {
	if err := trackBranch(ctx, git.Repo{Dir: root}, from.branch); err != nil {
		return holdsNothing, err
	}
	syncer, err := openOn(ctx, root, env, from.branch)
	if err != nil {
		return holdsNothing, err
	}
	defer syncer.Close()
	if err := syncer.Fetch(ctx); err != nil {
		return holdsNothing, err
	}
	tip, err := syncer.Newest()
	if err != nil || tip.Commit == "" {
		return holdsNothing, err
	}
	if _, err := fs.Stat(tip, hub.ConfigFile); !errors.Is(err, fs.ErrNotExist) {
		return holdsHub, err
	}
	files, err := fs.ReadDir(tip, ".")
	if slices.ContainsFunc(files, isWork) {
		return holdsWork, err
	}
	return holdsReadme, err
}

// locateOn returns a repository that has no config yet as a hub on the branch.
func locateOn(root string, env hub.Env, branch string) (*hub.Hub, error) {
	h, err := hub.Locate(root, env)
	if err == nil {
		h.Config.Branch = branch
	}
	return h, err
}

func openOn(ctx context.Context, root string, env hub.Env, branch string) (*gitsync.Syncer, error) {
	h, err := locateOn(root, env, branch)
	if err != nil {
		return nil, err
	}
	return gitsync.Open(ctx, h)
}
