package doctor

import (
	"context"
	"slices"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/hooks"
	"hubsync/internal/base/files"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// A feature reports whether a hub uses what a check is about.
type feature func(context.Context, *hub.Hub) bool

func ownCheckout(ctx context.Context, h *hub.Hub) bool { return !setup.IsJoined(ctx, h) }
func hasRemote(_ context.Context, h *hub.Hub) bool     { return !project.IsAlone(h) }
func hasCompany(_ context.Context, h *hub.Hub) bool    { return len(h.Requested.Fleet()) > 1 }
func hasHosts(_ context.Context, h *hub.Hub) bool      { return h.IsPrimary() && h.HasOtherMachines() }
func hasSkills(_ context.Context, h *hub.Hub) bool     { return len(h.Config.Skills.Agents) > 0 }
func hasItems(_ context.Context, h *hub.Hub) bool      { return files.Exists(h.Path(hub.QueueDir)) }

func hasTutorials(_ context.Context, h *hub.Hub) bool {
	tutorials := h.Config.Tutorials
	return len(tutorials.Offers)+len(tutorials.Tips)+len(tutorials.DeepDives) > 0
}

func needsTrust(_ context.Context, h *hub.Hub) bool {
	return setup.IsUsersHub(h) && slices.ContainsFunc(hooks.UserHooks(h.Env), func(hook hooks.Integration) bool {
		return hook.Agent.Setup.Trust != ""
	})
}

// isPlainRepository is true for a repository with no sign of being a hub, such as the user's code before `join`.
func isPlainRepository(h *hub.Hub) bool {
	return !h.Configured && !files.Exists(h.Path(hub.StateDir)) && !files.Exists(h.Path(hub.QueueDir))
}
