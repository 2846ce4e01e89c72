package doctor

import (
	"context"

	"hubsync/cmd/hubsync/internal/fleet"
	"hubsync/internal/base/hint"
	"hubsync/internal/hub"
)

// Member is a machine with its place in the fleet.
type Member struct {
	Machine
	Role string `json:"role"` // primary, contributor or guest
	// Version is that of the hubsync that last published from there. The first release did not tell its own.
	Version string `json:"version"`
	SSH     string `json:"ssh,omitempty"`
}

// Members returns the machines that the config lists, and what is wrong with archiving them.
func Members(ctx context.Context, h *hub.Hub) ([]Member, []hint.Notice) {
	state := fleet.OpenNewest(ctx, h)
	var s Status
	latest, _, _ := state.Report() // without one, only the primary knows of the archive
	s.note(s.addMachines(ctx, h, state, latest.Learned))
	versions, err := state.Versions(ctx)
	s.note(err)
	versions[h.Machine.Name] = h.Version

	members := []Member{}
	for _, heard := range s.Machines {
		m, listed := h.Config.Lookup(heard.Name)
		member := Member{Machine: heard, Role: "contributor", Version: versions[m.Name], SSH: m.SSH}
		if h.Config.IsPrimary(m) {
			member.Role = "primary"
		} else if m.Guest {
			member.Role = "guest"
		}
		if listed {
			members = append(members, member)
		}
	}
	return members, s.Problems
}
