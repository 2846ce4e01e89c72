package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/hubpath"
	"hubsync/internal/ondisk"
	"hubsync/internal/project"
	"hubsync/internal/text"
)

// ProjectOptions are the choices of `project add`.
type ProjectOptions struct {
	Name   string // "" to name it after its repository or folder
	Memory bool
}

// AddProject lists the repository that dir lies in, or else the folder itself. For one that is
// listed already it adds what is new, such as this machine's folder. It returns the project's name.
func AddProject(ctx context.Context, h *hub.Hub, dir string, options ProjectOptions) (Edit, string, error) {
	folder, err := findFolder(ctx, dir, h.Env)
	if err != nil {
		return Edit{}, "", err
	}
	if folder.root == h.MainRoot {
		return Edit{}, "", hint.With(errors.New("this is the hub itself, whose sessions are recorded anyway"),
			"name another repository: hubsync project add DIR")
	}
	var name string
	edit, err := editConfig(ctx, h, func(d *configDraft) { name = d.addProject(folder, options) })
	edit.Notices = append(edit.Notices, folder.warnIfHome(h.Env, name)...)
	return edit, name, err
}

// warnIfHome is for `project add` in the wrong place, and for a home folder that is a repository of dotfiles.
func (c codeFolder) warnIfHome(env hub.Env, name string) []hint.Notice {
	home, _ := realPath(env.Home) // a home that is not there lies in no folder
	if inside, err := filepath.Rel(c.root, home); env.Home == "" || err != nil || !filepath.IsLocal(inside) {
		return nil
	}
	return []hint.Notice{{
		Message: "the project " + name + " covers your whole home folder, so no session there is private",
		Next:    "if you did not mean that, run `hubsync project remove " + name + "`",
	}}
}

// RemoveProject makes a project's sessions private from now on. What was published about it stays.
func RemoveProject(ctx context.Context, h *hub.Hub, name string) (Edit, error) {
	return editConfig(ctx, h, func(d *configDraft) {
		if d.projectNamed(name) == "" {
			d.fail(hint.With(fmt.Errorf("no project is called %q", name), "see `hubsync project list`"))
		}
		d.delete("stop listing the project "+name, "projects", name)
	})
}

// codeFolder is a repository, or a plain folder, on this machine.
type codeFolder struct {
	root   string // of the main checkout, also when the user is in a worktree
	remote string // as git uses it, perhaps with a password; "" if there is none
	// remoteName and config are git's, for a repository.
	remoteName string
	config     git.Config
}

func findFolder(ctx context.Context, dir string, env hub.Env) (codeFolder, error) {
	root, err := realPath(dir)
	if err != nil || !ondisk.IsDir(root) {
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

func (d *configDraft) addProject(folder codeFolder, options ProjectOptions) (name string) {
	remote, glob := withoutLogin(folder.remote), escapeGlob(fromHome(d.hub.Env, folder.root))+"/**"
	name = d.projectOf(remote, glob)
	switch {
	case name == "":
		name = cmp.Or(options.Name, d.freeProjectName(folder))
		if d.projectNamed(name) != "" || strings.EqualFold(name, project.HubName) {
			d.fail(hint.With(fmt.Errorf("the name %s is taken", name), "choose another with --name"))
		}
		entry := hub.Project{Remote: remote, Paths: []string{glob}, Memory: options.Memory}
		d.fail(hint.With(entry.Validate(name), "choose another with --name"))
		d.set("list the project "+name, entry, "projects", name)
		return name
	case options.Name != "" && !strings.EqualFold(options.Name, name):
		d.fail(hint.With(fmt.Errorf("this project is listed already, as %s", name),
			"to rename it, first run `hubsync project remove %s`", name))
	}
	listed := d.hub.Config.Projects[name]
	if !slices.Contains(listed.Paths, glob) {
		d.set("add a folder to the project "+name, append(slices.Clone(listed.Paths), glob), "projects", name, "paths")
	}
	if options.Memory && !listed.Memory {
		d.set("share Claude Code's notes on "+name, true, "projects", name, "memory")
	}
	return name
}

// projectOf returns the listed project with that remote, or else with that folder and no other remote, or "".
func (d *configDraft) projectOf(remote, glob string) (found string) {
	for _, name := range slices.Sorted(maps.Keys(d.hub.Config.Projects)) {
		listed := d.hub.Config.Projects[name]
		if project.SameRemote(listed.Remote, remote) {
			return name
		}
		if slices.Contains(listed.Paths, glob) && (listed.Remote == "" || remote == "") {
			found = name
		}
	}
	return found
}

// projectNamed returns a listed project's name as the config spells it, or "".
func (d *configDraft) projectNamed(name string) string {
	for listed := range d.hub.Config.Projects {
		if strings.EqualFold(listed, name) {
			return listed
		}
	}
	return ""
}

// freeProjectName names a project after its folder, which is what its owner calls it.
func (d *configDraft) freeProjectName(folder codeFolder) string {
	stem := filepath.Base(folder.root)
	if (hub.Project{}).Validate(stem) != nil {
		stem = cmp.Or(strings.Join(text.Words(stem), "-"), "project")
	}
	name := stem
	for n := 2; d.projectNamed(name) != "" || strings.EqualFold(name, project.HubName); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// fromHome spells a folder for the shared config, in which no home folder is to be published.
func fromHome(env hub.Env, folder string) string {
	home, _ := realPath(env.Home) // a home that is not there holds no folder
	for _, base := range []string{env.Home, home} {
		if inside, err := filepath.Rel(base, folder); env.Home != "" && err == nil && filepath.IsLocal(inside) {
			return path.Join("~", filepath.ToSlash(inside))
		}
	}
	return filepath.ToSlash(folder)
}

// escapeGlob makes a pattern that matches the folder itself. It uses no backslash, which Windows reads as a slash.
func escapeGlob(folder string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]", "}", "[}]").Replace(folder)
}

func realPath(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// absoluteAddress makes a remote that is a relative folder usable from anywhere.
func absoluteAddress(address, base string) string {
	if hubpath.IsAbsolute(address) || !ondisk.Exists(filepath.Join(base, address)) {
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
