package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hubsync/cmd/hubsync/internal/schedule"
	"hubsync/hooks"
	"hubsync/internal/base/files"
	"hubsync/internal/base/git"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
	"hubsync/internal/session/transcript"
)

// This file sets up what lies outside the hub: the hook, the MCP server, the schedule, and the record of which hub
// is the user's.

// unscheduledSetting is on in the git config of a clone that was joined with --no-schedule.
const unscheduledSetting = "hubsync.unscheduled"

// checkUserSetup fails before anything is changed, if the hook cannot safely go into the user's settings.
func checkUserSetup(ctx context.Context, env hub.Env) error {
	if env.DataDir() == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	if err := checkIntegrations(hooks.UserHooks(env)); err != nil {
		return err
	}
	// An old client would drop the user's deny rules, in every project.
	return CheckClient(ctx)
}

func anotherHub(root string) error {
	return hint.With(fmt.Errorf("you use another hub already, at %s", root),
		"list a repository there with `hubsync project add`, or leave that hub with `hubsync -C %s uninstall`", root)
}

// A file of Claude Code's that cannot be edited stops a command. That of any other agent is left for doctor to
// report, since its user may have stopped using it.
func isEssential(integration hooks.Integration) bool { return integration.Agent == transcript.Claude }

func checkIntegrations(integrations []hooks.Integration) error {
	_, err := previewIntegrations(integrations)
	return err
}

// previewIntegrations returns what installIntegrations would change.
func previewIntegrations(integrations []hooks.Integration) (changes []Change, err error) {
	for _, integration := range integrations {
		missing, err := integration.Check()
		switch {
		case err != nil && isEssential(integration):
			return nil, err
		case len(missing) > 0 && integration.IsServer:
			const purpose = "register `hubsync mcp`, through which sessions search past ones"
			changes = append(changes, Change{integration.File, purpose})
		case len(missing) > 0:
			changes = append(changes, Change{integration.File, "register `hubsync hook` for every folder"})
		}
	}
	return changes, nil
}

func installIntegrations(ctx context.Context, integrations []hooks.Integration) error {
	for _, integration := range integrations {
		if err := integration.Install(ctx); err != nil && isEssential(integration) {
			return err
		}
	}
	return nil
}

// installUser makes the hub the one for sessions and commands in every folder.
func installUser(ctx context.Context, h *hub.Hub) error {
	if err := hub.SetUserHub(h.Env, h.MainRoot); err != nil {
		return err
	}
	return installIntegrations(ctx, hooks.UserHooks(h.Env))
}

// IsUsersHub reports whether the user has joined this hub, or run `init --user` in it.
func IsUsersHub(h *hub.Hub) bool {
	root, _ := hub.UserHub(h.Env) // a record that cannot be read names no hub
	return root != "" && files.Same(root, h.MainRoot)
}

// IsUnscheduled reports whether the user chose to go without a schedule.
func IsUnscheduled(ctx context.Context, h *hub.Hub) bool {
	return settingsOf(ctx, h).IsOn(unscheduledSetting)
}

// keepUnscheduled makes an earlier --no-schedule last, since people repeat join only to agree to something.
func (j *joiner) keepUnscheduled(ctx context.Context) {
	if h := cmp.Or(j.clone, j.former); h != nil && IsUnscheduled(ctx, h) && !schedule.IsInstalled(ctx, j.env, h.MainRoot) {
		j.options.NoSchedule = true
	}
}

func (j *joiner) previewInstall(ctx context.Context, h *hub.Hub) error {
	changes, err := previewIntegrations(slices.Concat(hooks.UserHooks(j.env), hooks.UserServers(j.env)))
	j.Changes = append(j.Changes, changes...)
	root, _ := files.Resolve(j.Root) // a clone that is not there has no entries
	if !j.options.NoSchedule && !schedule.IsInstalled(ctx, j.env, root) {
		j.Changes = append(j.Changes, Change{"schedule", "run " + schedule.Describe(h)})
	}
	return err
}

func (j *joiner) install(ctx context.Context, h *hub.Hub) error {
	if err := j.previewInstall(ctx, h); err != nil {
		return err
	}
	if err := errors.Join(installUser(ctx, h), installIntegrations(ctx, hooks.UserServers(j.env))); err != nil {
		return hint.With(err, "%s", cmp.Or(hint.Next(err), "make the file writable, then run `hubsync join` again"))
	}
	_, err := git.Repo{Dir: h.Root}.Run(ctx, "config", unscheduledSetting, fmt.Sprint(j.options.NoSchedule))
	if err != nil || j.options.NoSchedule {
		return err
	}
	// The machine is part of the fleet without a schedule too, and doctor goes on saying that it lacks one.
	notices, err := schedule.Install(ctx, h)
	if err != nil {
		j.Changes = slices.DeleteFunc(j.Changes, func(c Change) bool { return c.Path == "schedule" })
		notices = hint.NoticesOf(fmt.Errorf("nothing is scheduled: %w", err))
	}
	j.Notices = append(j.Notices, notices...)
	return nil
}

// leaveAgents takes the hook and the MCP server out of every agent's settings.
func (u *Uninstalled) leaveAgents(ctx context.Context, env hub.Env, joined bool) error {
	integrations := hooks.UserHooks(env)
	// With any other hub, it was the user who registered the server.
	if joined {
		integrations = append(integrations, hooks.UserServers(env)...)
	}
	for _, integration := range integrations {
		removed, notices, err := integration.Uninstall(ctx)
		switch {
		case err != nil && isEssential(integration) && !integration.IsServer:
			return err
		case err != nil:
			notices = []hint.Notice{{Message: err.Error(), Next: "remove hubsync's entries from that file yourself"}}
		case removed && integration.IsServer:
			u.Changes = append(u.Changes, Change{integration.File, "remove `hubsync mcp`"})
		case removed:
			u.Changes = append(u.Changes, Change{integration.File, "remove `hubsync hook`"})
		}
		u.Notices = append(u.Notices, notices...)
	}
	return nil
}
