package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"hubsync/hooks"
	"hubsync/internal/change"
	"hubsync/internal/git"
	"hubsync/internal/hint"
	"hubsync/internal/hub"
	"hubsync/internal/text"
	"hubsync/internal/yamledit"
)

const configHeader = `# hubsync's settings for every machine of this hub.
# .claude/hubsync.local.yaml overrides them on one machine, and never enters git.
`

// configDraft is hubsync.yaml on its way to the plan. After a failed step it ignores the rest.
type configDraft struct {
	hub     *hub.Hub // follows the content
	content []byte
	what    []string
	err     error
}

func (p *Plan) planConfig(ctx context.Context, options Options) error {
	content, err := readOptional(p.hub, hub.ConfigFile)
	draft := &configDraft{hub: p.hub, content: content, err: err}
	isNew := content == nil && err == nil
	if isNew {
		p.createConfig(ctx, draft, options.Primary)
	}
	if draft.err == nil {
		draft.err = p.checkRemote(ctx, isNew, options.DryRun)
	}
	if options.Primary != "" {
		p.changePrimary(draft, options.Primary)
	}
	draft.join()
	for _, name := range options.Widen {
		draft.widen(name)
	}

	var presetFiles []change.File
	if options.Preset != "" && draft.err == nil {
		content, presetFiles, draft.err = hooks.ApplyPreset(options.Preset, draft.content, p.hub.WorkingTree())
		draft.become("add the preset "+options.Preset, content)
	}
	if draft.err != nil {
		return draft.err
	}
	p.offerToWiden()
	err = p.write(hub.ConfigFile, draft.content, draft.what...)
	for _, file := range presetFiles {
		err = errors.Join(err, p.write(file.Path, file.Content, "add what the preset "+options.Preset+" needs"))
	}
	return err
}

func (p *Plan) createConfig(ctx context.Context, draft *configDraft, primary string) {
	imported, err := importRegistry(p.hub.WorkingTree())
	draft.err = err
	if err != nil {
		return
	}
	p.Notices = append(p.Notices, imported.notices...)
	remote, branch := upstream(ctx, p.hub)
	named, _ := imported.config().Lookup(cmp.Or(primary, imported.primary, p.hub.Hostname))

	var content []byte
	content, draft.err = yaml.Marshal(struct {
		Version                 int
		Primary, Remote, Branch string
	}{hub.ConfigVersion, named.Name, remote, branch})
	draft.become("create it, with "+named.Name+" as the primary", append([]byte(configHeader), content...))
	for _, m := range imported.machines {
		draft.set("", m, "machines", m.Name)
		if m.Contributes != nil && len(m.Contributes) == 0 {
			draft.set("", m.Contributes, "machines", m.Name, "contributes")
		}
	}
	if len(imported.machines) > 0 {
		draft.what = append(draft.what,
			fmt.Sprintf("import %s from %s", text.Count(len(imported.machines), "machine"), imported.file))
	}
}

func (p *Plan) changePrimary(draft *configDraft, name string) {
	next, listed := p.hub.Config.Lookup(name)
	if p.hub.Config.IsPrimary(next) {
		return
	}
	former, _ := p.hub.Config.Lookup(p.hub.Config.Primary)
	draft.set("make "+next.Name+" the primary", next.Name, "primary")
	// A primary need not be listed, and would leave the fleet with its role. This machine joins in full below.
	if _, stays := p.hub.Config.Lookup(former.Name); !stays && former.Name != p.hub.Machine.Name {
		draft.set("", hub.Machine{}, "machines", former.Name)
	}
	if !listed && next.Name != p.hub.Machine.Name {
		p.notice(next.Name+" was not in the fleet, and no other machine will run the nightly",
			"check the name, and run `hubsync init` there")
	} else {
		p.notice("the schedules still follow the old roles",
			"run `hubsync schedule install` on %s and on %s once both have pulled", next.Name, former.Name)
	}
}

// upstream guesses the hub's remote and branch. The default branch beats the one checked out, which may be a feature branch.
func upstream(ctx context.Context, h *hub.Hub) (remote, branch string) {
	repo := git.Repo{Dir: h.Root}
	remote = h.Config.Remote
	// Where git has no answer, the defaults stand.
	listed, _ := repo.Run(ctx, "remote")
	if remotes := strings.Fields(listed); len(remotes) == 1 {
		remote = remotes[0]
	}
	for _, known := range []string{"refs/remotes/" + remote + "/", "refs/heads/"} {
		for _, name := range []string{h.Config.Branch, "master"} {
			if _, err := repo.Run(ctx, "show-ref", "--verify", "--quiet", known+name); err == nil {
				return remote, name
			}
		}
	}
	current, _ := repo.Run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	return remote, cmp.Or(current, h.Config.Branch)
}

// join lists this machine, with the checkout that the primary archives its sessions from.
func (d *configDraft) join() {
	m, listed := d.hub.Config.Lookup(d.hub.Hostname)
	if !listed {
		d.set("add this machine, "+m.Name, hub.Machine{Root: filepath.ToSlash(d.hub.Root)}, "machines", m.Name)
	}
}

func (d *configDraft) widen(name string) {
	m, listed := d.hub.Config.Lookup(name)
	if !listed && d.err == nil {
		d.err = hint.With(fmt.Errorf("the fleet has no machine %q", name), "see its machines with `hubsync status`")
	}
	if len(missingFolders(m)) > 0 && d.err == nil {
		var content []byte
		content, d.err = yamledit.Delete(d.content, []string{"machines", m.Name, "contributes"})
		d.become("let "+m.Name+" contribute every folder", content)
	}
}

func missingFolders(m hub.Machine) []string {
	return slices.DeleteFunc(hub.ContributableNames(),
		func(folder string) bool { return slices.Contains(m.Contributes, folder) })
}

func (p *Plan) offerToWiden() {
	for _, m := range p.hub.Config.Fleet() {
		if missing := missingFolders(m); len(missing) > 0 {
			p.notice(
				fmt.Sprintf("%s does not contribute %s, so the pipeline sees those only once they are archived", m.Name,
					strings.Join(missing, ", ")),
				"to widen its `contributes` to every folder: hubsync init --widen %s",
				m.Name,
			)
		}
	}
}

func (d *configDraft) set(what string, value any, key ...string) {
	if d.err == nil {
		var content []byte
		content, d.err = yamledit.Set(d.content, key, value)
		d.become(what, content)
	}
}

// become takes the content if it loads, so init never writes a config that the next command refuses.
func (d *configDraft) become(what string, content []byte) {
	if d.err != nil || slices.Equal(content, d.content) {
		return
	}
	d.content, d.err = content, d.hub.UseConfig(content)
	if what != "" {
		d.what = append(d.what, what)
	}
}
