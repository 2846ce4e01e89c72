package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/gitsync"
	"hubsync/hooks"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/base/text"
	"hubsync/internal/hub"
	"hubsync/internal/hub/state"
)

func (p *Plan) planConfig(ctx context.Context, options Options) error {
	draft := draftFrom(p.hub, p.hub.WorkingTree())
	isNew := draft.content == nil && draft.err == nil
	if isNew {
		p.createConfig(ctx, draft, options.Primary)
	}
	if draft.err == nil {
		draft.err = p.checkRemote(ctx, isNew, options.DryRun)
	}
	if options.Primary != "" {
		p.changePrimary(draft, options.Primary)
	}
	draft.join(ctx)
	p.Notices = append(p.Notices, draft.notices...)
	for _, name := range options.Widen {
		draft.widen(name)
	}

	var presetFiles []state.Change
	if options.Preset != "" && draft.err == nil {
		content, files, err := hooks.ApplyPreset(options.Preset, draft.content, p.hub.WorkingTree())
		draft.fail(err)
		draft.become("add the preset "+options.Preset, content)
		presetFiles = files
	}
	if draft.err != nil {
		return draft.err
	}
	p.offerToWiden()
	err := p.write(hub.ConfigFile, draft.content, draft.what...)
	for _, file := range presetFiles {
		err = errors.Join(err, p.write(file.Path, file.Content, "add what the preset "+options.Preset+" needs"))
	}
	return err
}

// checkRemote keeps a checkout that is merely behind from starting a second
// fleet. A hub can be set up offline or before it has a remote, so those are only notices.
func (p *Plan) checkRemote(ctx context.Context, newFleet, offline bool) error {
	syncer, err := gitsync.Open(ctx, p.hub)
	if err != nil {
		p.Notices = append(p.Notices, hint.NoticeOf(err))
		return nil
	}
	defer syncer.Close()
	if !newFleet {
		return nil
	}
	if !offline {
		if err := syncer.Fetch(ctx); err != nil {
			p.notice(fmt.Sprintf("could not see whether another machine has set up this hub: %v", err),
				"make `git fetch %s` work before you commit and push", p.hub.Config.Remote)
		}
	}
	if fleet.OpenNewest(ctx, p.hub).IsPublished(hub.ConfigFile) {
		return hint.With(errors.New("another machine has set up this hub, and this checkout does not have its config yet"),
			"run `hubsync pull` on the branch %s, then `hubsync init` to join", p.hub.Config.Branch)
	}
	return ctx.Err()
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
	draft.create(named.Name, remote, branch)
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
	next, listed := p.hub.Requested.Lookup(name)
	if p.hub.Requested.IsPrimary(next) {
		return
	}
	former := draft.makePrimary(next)
	if !listed && next.Name != p.hub.Machine.Name {
		p.notice(next.Name+" was not in the fleet, and no other machine will run the nightly",
			"check the name, and run `hubsync init` there")
	} else {
		p.notice("the schedules still follow the old roles",
			"run `hubsync schedule install` on %s and on %s once both have pulled", next.Name, former.Name)
	}
}

// upstream guesses the hub's remote and branch.
// The default branch beats the one checked out, which may be a feature branch.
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
func (d *configDraft) join(ctx context.Context) {
	m, listed := d.hub.Requested.Lookup(d.hub.Hostname)
	if !listed {
		d.enrol(ownerOf(ctx, d.hub, d.hub.Requested, "HEAD"), emailsOf(settingsOf(ctx, d.hub)), false, false)
		d.set("add this machine, "+m.Name, filepath.ToSlash(d.hub.MainRoot), "machines", m.Name, "root")
	}
}

func (d *configDraft) widen(name string) {
	if m := d.machine(name); len(missingFolders(m)) > 0 {
		d.delete("let "+m.Name+" contribute every folder", "machines", m.Name, "contributes")
	}
}

func missingFolders(m hub.Machine) []string {
	return slices.DeleteFunc(hub.ContributableNames(),
		func(folder string) bool { return slices.Contains(m.Contributes, folder) })
}

func (p *Plan) offerToWiden() {
	for _, m := range p.hub.Requested.Fleet() {
		if missing := missingFolders(m); len(missing) > 0 {
			message := fmt.Sprintf("%s does not contribute %s, so the pipeline sees those only once they are archived",
				m.Name, strings.Join(missing, ", "))
			p.notice(message, "to widen its `contributes` to every folder: hubsync init --widen %s", m.Name)
		}
	}
}
