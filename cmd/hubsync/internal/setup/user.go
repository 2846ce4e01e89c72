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
)

// What lies outside the hub: the user's hook, MCP server and schedule, and the record of which hub is theirs.

const (
	addUserHook  = "register `hubsync hook` for every folder"
	addMCPServer = "register `hubsync mcp`, through which sessions search past ones"

	// unscheduledSetting is on in the git config of a clone that was joined with --no-schedule.
	unscheduledSetting = "hubsync.unscheduled"
)

// checkUserSetup fails before anything is changed, if the hook cannot safely go into the user's settings.
func checkUserSetup(ctx context.Context, env hub.Env) error {
	if env.DataDir() == "" {
		return hint.With(errors.New("this user has no home folder"), "set HOME")
	}
	if _, err := hooks.CheckUser(env); err != nil {
		return err
	}
	// An old client would drop the user's deny rules, in every project.
	return CheckClient(ctx)
}

func anotherHub(root string) error {
	return hint.With(fmt.Errorf("you use another hub already, at %s", root),
		"list a repository there with `hubsync project add`, or leave that hub with `hubsync -C %s uninstall`", root)
}

// previewUser returns what installUser would change.
func previewUser(h *hub.Hub) ([]Change, error) {
	var changes []Change
	missing, err := hooks.CheckUser(h.Env)
	if len(missing) > 0 {
		changes = append(changes, Change{hooks.UserSettingsFile(h.Env), addUserHook})
	}
	return changes, err
}

// installUser makes the hub the one for sessions and commands in every folder.
func installUser(h *hub.Hub) error {
	if err := hub.SetUserHub(h.Env, h.MainRoot); err != nil {
		return err
	}
	_, err := hooks.InstallUser(h.Env)
	return err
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

func (j *joiner) previewInstall(ctx context.Context, h *hub.Hub) error {
	changes, err := previewUser(h)
	j.Changes = append(j.Changes, changes...)
	if !HasMCPServer(j.env) {
		j.Changes = append(j.Changes, Change{mcpFile(j.env), addMCPServer})
	}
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
	if err := errors.Join(installUser(h), AddMCPServer(ctx, j.env)); err != nil {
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

// uninstallUser undoes installUser and the MCP server's entry.
func uninstallUser(ctx context.Context, h *hub.Hub, joined bool) ([]Change, error) {
	var changes []Change
	removed, err := hooks.UninstallUser(h.Env)
	if err != nil {
		return nil, err
	}
	if removed {
		changes = append(changes, Change{hooks.UserSettingsFile(h.Env), "remove `hubsync hook`"})
	}
	// With any other hub, it was the user who registered the server.
	if joined && HasMCPServer(h.Env) {
		if err := removeMCPServer(ctx, h.Env); err != nil {
			return nil, err
		}
		changes = append(changes, Change{mcpFile(h.Env), "remove `hubsync mcp`"})
	}
	return changes, nil
}
