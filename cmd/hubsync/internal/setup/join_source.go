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
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/ondisk"
	"hubsync/internal/project"
)

// besideCode is the branch of a hub that shares its repository with code.
const besideCode = "hubsync"

// source is where a joined hub comes from.
type source struct {
	address string
	branch  string     // "" until it is chosen
	code    codeFolder // whose remote it is; zero for a repository of the hub's own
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

// isCloneOf reports whether the folder holds a finished clone of the source.
func isCloneOf(ctx context.Context, root string, env hub.Env, from source) bool {
	h, err := hub.Open(root, env)
	return err == nil && ondisk.Exists(filepath.Join(root, hub.LocalConfigFile)) &&
		project.SameRemote(settingsOf(ctx, h).Get("remote."+h.Config.Remote+".url"), from.address) &&
		cmp.Or(from.branch, h.Config.Branch) == h.Config.Branch
}

// cloneFolder returns the source's clone in the user's data folder, or else a free place for it. A clone stays
// after `uninstall`, since it may hold what was never published, and so the next hub may need another name.
func cloneFolder(ctx context.Context, env hub.Env, from source) (root string, exists bool) {
	for n := 1; ; n++ {
		root = filepath.Join(env.DataDir(), strings.TrimSuffix(fmt.Sprintf("hub-%d", n), "-1"))
		if !ondisk.Exists(root) {
			return root, false
		}
		if isCloneOf(ctx, root, env, from) {
			return root, true
		}
	}
}

// archiveBeside names the archive's folder after the clone's. Outside the clone, no git command can delete it.
func archiveBeside(clone string) string { return "archive" + strings.TrimPrefix(clone, "hub") }

// fetchInto makes an empty folder a repository that has fetched the hub's branch and no other. It returns that branch.
func (from source) fetchInto(ctx context.Context, root string, env hub.Env) (branch string, err error) {
	if err := from.initAt(ctx, root); err != nil {
		return "", err
	}
	branch = from.branch
	if branch == "" {
		branch, err = from.chooseBranch(ctx, root, env)
		if err != nil {
			return "", err
		}
	}
	usable, err := from.fetchBranch(ctx, root, env, branch)
	switch {
	case err != nil || usable:
		return branch, err
	case from.branch != "" || branch == besideCode:
		return "", hint.With(
			fmt.Errorf("the branch %s of %s holds other work than a hub", branch, withoutLogin(from.address)),
			"name a new branch with --branch, or a repository of the hub's own")
	}
	// The repository turned out to hold code, whose branch must get nothing from hubsync.
	from.branch = besideCode
	if err := os.RemoveAll(filepath.Join(root, ".git")); err != nil {
		return "", err
	}
	return from.fetchInto(ctx, root, env)
}

// initAt makes an empty folder a repository whose remote is the source.
func (from source) initAt(ctx context.Context, root string) error {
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
	settings := from.code.loginSettings(inherited)
	settings["remote.origin.url"], settings[hub.JoinedSetting] = []string{from.address}, []string{"true"}
	return configure(ctx, repo, settings)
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

// loginSettings are how this repository reaches its remote and signs its commits, where that differs
// from what any clone inherits. With them, the hub's clone can push wherever this one can.
func (c codeFolder) loginSettings(inherited git.Config) git.Config {
	settings := git.Config{}
	for key, values := range c.config {
		section, _, _ := strings.Cut(key, ".")
		ofRemote, isOfRemote := strings.CutPrefix(key, "remote."+c.remoteName+".")
		switch {
		case slices.Equal(values, inherited[key]):
		case isOfRemote && slices.Contains([]string{"pushurl", "proxy", "uploadpack", "receivepack"}, ofRemote):
			settings["remote.origin."+ofRemote] = values
		case slices.Contains([]string{"credential", "http", "url", "ssh", "user", "gpg"}, section),
			slices.Contains([]string{"core.sshcommand", "core.askpass", "commit.gpgsign"}, key):
			settings[key] = values
		}
	}
	return settings
}

func (from source) chooseBranch(ctx context.Context, root string, env hub.Env) (string, error) {
	if from.code.root != "" {
		return besideCode, nil
	}
	syncer, err := openOn(ctx, root, env, besideCode)
	if err != nil {
		return "", err
	}
	defer syncer.Close()
	names, initial, err := syncer.RemoteBranches(ctx)
	switch {
	case slices.Contains(names, besideCode):
		return besideCode, nil
	case initial == "" && len(names) == 1:
		return names[0], nil
	}
	return cmp.Or(initial, besideCode), err
}

// fetchBranch reports whether the branch is a hub or may become one.
func (from source) fetchBranch(ctx context.Context, root string, env hub.Env, branch string) (usable bool, err error) {
	repo, ref := git.Repo{Dir: root}, "refs/heads/"+branch
	if _, err := repo.Run(ctx, "symbolic-ref", "HEAD", ref); err != nil {
		return false, hint.With(fmt.Errorf("%q is not the name of a git branch", branch), "name another with --branch")
	}
	err = configure(ctx, repo, git.Config{
		"remote.origin.fetch":          {"+" + ref + ":refs/remotes/origin/" + branch},
		"remote.origin.tagOpt":         {"--no-tags"},
		"branch." + branch + ".remote": {"origin"},
		"branch." + branch + ".merge":  {ref},
	})
	if err != nil {
		return false, err
	}
	syncer, err := openOn(ctx, root, env, branch)
	if err != nil {
		return false, err
	}
	defer syncer.Close()
	if err := syncer.Fetch(ctx); err != nil {
		return false, err
	}
	tip, err := syncer.Newest()
	if err != nil || tip.Commit == "" {
		return true, err
	}
	if _, err := fs.Stat(tip, hub.ConfigFile); !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	files, err := fs.ReadDir(tip, ".")
	return from.code.root == "" && !slices.ContainsFunc(files, isWork), err
}

// isWork is false for the files that a hosting service puts in a new repository.
func isWork(file fs.DirEntry) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(file.Name()), ".")
	return !slices.Contains([]string{"", "README", "LICENSE"}, stem)
}

// openOn opens a repository that has no config yet.
func openOn(ctx context.Context, root string, env hub.Env, branch string) (*gitsync.Syncer, error) {
	h, err := hub.Locate(root, env)
	if err != nil {
		return nil, err
	}
	h.Config.Branch = branch
	return gitsync.Open(ctx, h)
}
