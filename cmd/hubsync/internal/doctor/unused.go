package doctor

import (
	"os"
	"slices"

	"hubsync/cmd/hubsync/internal/setup"
	"hubsync/hooks"
	"hubsync/internal/hub"
	"hubsync/internal/hub/project"
)

// Unused names the checks of features that this hub does not use. They run like the others, but it tells a person
// nothing that they pass.
func Unused(h *hub.Hub) (names []string) {
	tutorials := h.Config.Tutorials
	_, noQueue := os.Stat(h.Path(hub.QueueDir))
	hasCompany := slices.ContainsFunc(h.Requested.Fleet(), func(m hub.Machine) bool { return m.Name != h.Machine.Name })
	asksForTrust := func(hook hooks.Integration) bool { return hook.Agent.Setup.Trust != "" }
	for name, used := range map[string]bool{
		"readers":       !project.IsAlone(h),
		"owner":         hasCompany,
		"hosts":         h.IsPrimary() && h.HasOtherMachines(),
		"mcp":           setup.IsUsersHub(h),
		"trust":         setup.IsUsersHub(h) && slices.ContainsFunc(hooks.UserHooks(h.Env), asksForTrust),
		"skills":        len(h.Config.Skills.Agents) > 0,
		"lessons":       len(tutorials.Offers)+len(tutorials.Tips)+len(tutorials.DeepDives) > 0,
		"duplicate-ids": noQueue == nil,
	} {
		if !used {
			names = append(names, name)
		}
	}
	return names
}
