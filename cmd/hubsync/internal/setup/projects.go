package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/internal/hint"
	"hubsync/internal/hub"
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

// RemoveProject makes a project's sessions private from now on. What was published about it stays.
func RemoveProject(ctx context.Context, h *hub.Hub, name string) (Edit, error) {
	return editConfig(ctx, h, func(d *configDraft) {
		if !d.isListed(name) {
			d.fail(hint.With(fmt.Errorf("no project is called %q", name), "see `hubsync project list`"))
		}
		d.delete("stop listing the project "+name, "projects", name)
	})
}

func (d *configDraft) addProject(folder codeFolder, options ProjectOptions) (name string) {
	remote := withoutLogin(folder.remote)
	glob := escapeGlob(fromHome(d.hub.Env, folder.root)) + "/**"
	name = d.projectOf(remote, glob)
	switch {
	case name == "":
		name = cmp.Or(options.Name, d.freeProjectName(folder))
		if d.isTaken(name) {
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

// isListed reports whether a project has the name, in any case.
func (d *configDraft) isListed(name string) bool {
	for listed := range d.hub.Config.Projects {
		if strings.EqualFold(listed, name) {
			return true
		}
	}
	return false
}

func (d *configDraft) isTaken(name string) bool {
	return d.isListed(name) || strings.EqualFold(name, project.HubName)
}

// freeProjectName names a project after its folder, which is what its owner calls it.
func (d *configDraft) freeProjectName(folder codeFolder) string {
	stem := filepath.Base(folder.root)
	if (hub.Project{}).Validate(stem) != nil {
		stem = cmp.Or(strings.Join(text.Words(stem), "-"), "project")
	}
	name := stem
	for n := 2; d.isTaken(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}
