package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// ProjectOptions are the choices of `project add`.
type ProjectOptions struct {
	Name   string // "" to name it after its repository or folder
	Memory bool
}

// AddProject lists the repository that dir lies in, or else the folder itself, and records that this machine
// agrees to share it. For one that is listed already it adds what is new, such as this machine's folder.
// It returns the project's name.
func AddProject(ctx context.Context, h *hub.Hub, dir string, options ProjectOptions) (Edit, string, error) {
	folder, err := findFolder(ctx, dir, h.Env)
	if err != nil {
		return Edit{}, "", err
	}
	if folder.root == h.MainRoot {
		return Edit{}, "", hint.With(errors.New("this is the hub itself, whose sessions are recorded anyway"),
			"name another repository: hubsync project add DIR")
	}
	if options.Memory && h.IsGuest() {
		return Edit{}, "", hint.With(errors.New("this machine is a guest of the hub, and a guest shares no notes"),
			"run the command without --memory")
	}
	var name string
	edit, err := editConfig(ctx, h, func(d *configDraft) { name = d.addProject(folder, options) })
	if err != nil {
		return edit, name, err
	}
	edit.Notices = append(edit.Notices, folder.warnIfHome(h.Env, name)...)
	before := h.Config.Projects[name]
	if err := h.AgreeToProject(name); err != nil {
		return edit, name, err
	}
	if len(edit.Changes) == 0 && !reflect.DeepEqual(before, h.Config.Projects[name]) {
		edit.Changes = append(edit.Changes, Change{"this machine", "agree to share the project " + name})
	}
	if !project.NewGate(h.Env, h).Allows(project.Session{Dir: folder.root}, project.ToUser) {
		edit.Notices = append(edit.Notices, hint.Notice{
			Message: "archive.exclude covers " + folder.root + ", so nothing of its sessions is shared",
			Next:    "to share them, take that pattern out of the config and run `hubsync join`",
		})
	}
	return edit, name, nil
}

// RemoveProject makes a project's sessions private from now on. What was published about it stays.
func RemoveProject(ctx context.Context, h *hub.Hub, name string) (Edit, error) {
	edit, err := editConfig(ctx, h, func(d *configDraft) {
		if !d.isListed(name) {
			d.fail(hint.With(fmt.Errorf("no project is called %q", name), "see `hubsync project list`"))
		}
		d.delete("stop listing the project "+name, "projects", name)
	})
	if err != nil {
		return edit, err
	}
	return edit, h.AgreeToProject(name)
}

func (d *configDraft) addProject(folder codeFolder, options ProjectOptions) (name string) {
	remote := project.ResolveAlias(d.hub.Env, withoutLogin(folder.remote))
	glob := project.EscapeGlob(fromHome(d.hub.Env, folder.root)) + "/**"
	name = d.projectOf(remote, glob)
	switch {
	case name == "":
		name = cmp.Or(options.Name, d.freeProjectName(folder))
		d.listProject(name, remote, []string{glob}, options.Memory)
		return name
	case options.Name != "" && !strings.EqualFold(options.Name, name):
		d.fail(hint.With(fmt.Errorf("this project is listed already, as %s", name),
			"to rename it, first run `hubsync project remove %s`", name))
	}
	listed, self := d.hub.Requested.Projects[name], d.hub.Machine
	if listed.Remote == "" && remote != "" {
		d.set("give the project "+name+" its remote", remote, "projects", name, "remote")
	}
	if own := listed.FoldersOn(self); !slices.Contains(own, glob) {
		d.set("add a folder to the project "+name, append(own, glob), "projects", name, "folders", self.Name)
	}
	if options.Memory && !listed.Memory {
		d.set("share Claude Code's notes on "+name, true, "projects", name, "memory")
	}
	return name
}

func (d *configDraft) listProject(name, remote string, globs []string, memory bool) {
	if d.isTaken(name) {
		d.fail(hint.With(fmt.Errorf("the name %s is taken", name), "choose another with --name"))
	}
	entry := hub.Project{Remote: remote, Memory: memory}
	glob := cmp.Or(globs...)
	if glob != "" {
		entry.Folders = map[string][]string{d.hub.Machine.Name: globs}
	}
	d.fail(hint.With(entry.Validate(name), "choose another with --name"))

	// The hub keeps what a removed project published under its name, and another repository must not inherit that.
	former, found, err := d.hub.FormerProject(context.Background(), name)
	d.fail(err)
	entry.Since = former.Since
	if found && !d.isProject(former, remote, glob) {
		entry.Since = d.hub.Now().UTC().Format(time.RFC3339)
	}
	d.set("list the project "+name, entry, "projects", name)
}

// projectOf returns the listed project that a folder belongs to, or "". A match by remote comes first.
func (d *configDraft) projectOf(remote, glob string) (found string) {
	for _, name := range slices.Sorted(maps.Keys(d.hub.Requested.Projects)) {
		listed := d.hub.Requested.Projects[name]
		if d.isProject(listed, remote, glob) && (found == "" || listed.Remote != "") {
			found = name
		}
	}
	return found
}

// isProject reports whether an entry means the folder with that remote, which may be "", and that glob.
func (d *configDraft) isProject(entry hub.Project, remote, glob string) bool {
	if entry.Remote != "" {
		return project.SameRemote(project.ResolveAlias(d.hub.Env, entry.Remote), remote)
	}
	if slices.Contains(entry.FoldersOn(d.hub.Machine), glob) || slices.Contains(entry.Paths, glob) {
		return true
	}
	// Without remotes, a folder that the user adds in the same place as on another machine is the same project.
	return remote == "" && slices.Contains(slices.Concat(slices.Collect(maps.Values(entry.Folders))...), glob)
}

// isListed reports whether a project has the name, in any case.
func (d *configDraft) isListed(name string) bool {
	for listed := range d.hub.Requested.Projects {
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
