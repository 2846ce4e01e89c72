package setup

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// codeFolder is a repository, or a plain folder, on this machine.
type codeFolder struct {
	root   string // of the main checkout, also when the user is in a worktree
	remote string // as git uses it, perhaps with a password; "" if there is none
	// remoteName and config are git's, for a repository.
	remoteName string
	config     git.Config
}

func findFolder(ctx context.Context, dir string, env hub.Env) (codeFolder, error) {
	root, err := files.Resolve(dir)
	if err != nil || !files.IsDir(root) {
		return codeFolder{}, hint.With(fmt.Errorf("%s is not a folder", dir), "name one that exists")
	}
	checkout, err := hub.Locate(root, env)
	if err != nil || checkout.GitDir == "" {
		return codeFolder{root: root}, nil //nolint:nilerr // A folder outside git is a project too.
	}
	folder := codeFolder{root: checkout.MainRoot, remoteName: "origin"}
	repo := git.Repo{Dir: checkout.Root}
	listed, err := repo.Run(ctx, "remote")
	if err != nil {
		return folder, hint.With(err, "make `git status` work in %s", checkout.Root)
	}
	if remotes := strings.Fields(listed); len(remotes) == 1 {
		folder.remoteName = remotes[0]
	}
	folder.config, err = repo.Config(ctx)
	if addresses := folder.config["remote."+folder.remoteName+".url"]; len(addresses) > 0 {
		folder.remote = absoluteAddress(addresses[0], folder.root)
	}
	return folder, err
}

// warnIfHome is for `project add` in the wrong place, and for a home folder that is a repository of dotfiles.
func (c codeFolder) warnIfHome(env hub.Env, name string) []hint.Notice {
	home, _ := files.Resolve(env.Home) // a home that is not there lies in no folder
	inside, err := filepath.Rel(c.root, home)
	if env.Home == "" || err != nil || !filepath.IsLocal(inside) {
		return nil
	}
	return []hint.Notice{{
		Message: "the project " + name + " covers your whole home folder, so no session there is private",
		Next:    "if you did not mean that, run `hubsync project remove " + name + "`",
	}}
}

// fromHome spells a folder for the shared config, in which no home folder is to be published.
func fromHome(env hub.Env, folder string) string {
	home, _ := files.Resolve(env.Home) // a home that is not there holds no folder
	for _, base := range []string{env.Home, home} {
		if inside, err := filepath.Rel(base, folder); env.Home != "" && err == nil && filepath.IsLocal(inside) {
			return path.Join("~", filepath.ToSlash(inside))
		}
	}
	return filepath.ToSlash(folder)
}

// absoluteAddress makes a remote that is a relative folder usable from anywhere.
func absoluteAddress(address, base string) string {
	if files.IsAbsolute(address) || !files.Exists(filepath.Join(base, address)) {
		return address
	}
	return filepath.Join(base, address)
}

// withoutLogin returns a remote's address as it may be shown and published. An HTTPS user name is often a token.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = url.User(parsed.User.Username())
	if parsed.Scheme != "ssh" {
		parsed.User = nil
	}
	return parsed.String()
}
